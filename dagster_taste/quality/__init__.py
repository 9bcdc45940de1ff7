"""What kinds share to judge against known answers, against a control, and over time."""
