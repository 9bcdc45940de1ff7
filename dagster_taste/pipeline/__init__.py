"""What each step does to a lab. Nothing here uses Dagster."""
