"""Statistics that kinds of study share."""
