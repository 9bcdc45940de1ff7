"""What is worked out from a study's rows. Each package here is one analysis."""
