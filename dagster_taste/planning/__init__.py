"""Planning the next study."""
