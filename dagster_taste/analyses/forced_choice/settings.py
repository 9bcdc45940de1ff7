"""The settings that only tests of discrimination have."""

from pydantic import Field

from dagster_taste.analyses.trial_settings import TrialSettings

# As in the tables of ISO 4120 and its sister standards.
DEFAULT_RISK = 0.05


class ForcedChoiceSettings(TrialSettings):
    alpha: float = Field(default=DEFAULT_RISK, ge=0.001, le=0.2)
    """How often products that are the same may be called different."""
    beta: float = Field(default=DEFAULT_RISK, ge=0.001, le=0.2)
    """How often products that differ by the margin may be called similar."""
