"""The settings that only forced-choice trials have."""

from pydantic import Field

from dagster_taste.analyses.trial_settings import TrialSettings

DEFAULT_ALPHA = 0.025


class ForcedChoiceSettings(TrialSettings):
    alpha: float = Field(default=DEFAULT_ALPHA, ge=0.001, le=0.2)
    """How often products that are the same may be called different."""
