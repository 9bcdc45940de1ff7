"""What kinds share for planning a study, and for simulating one with a known truth."""
