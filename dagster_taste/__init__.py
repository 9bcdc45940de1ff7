"""Quality assurance for sensory panels, as a plugin suite for Dagster."""
