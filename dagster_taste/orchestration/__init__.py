"""The pipeline, as Dagster assets. All use of Dagster is here."""
