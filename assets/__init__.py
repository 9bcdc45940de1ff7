"""The Dagster definitions of a lab. They are installed as `dagster_taste.assets`."""
