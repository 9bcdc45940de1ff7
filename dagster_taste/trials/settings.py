"""The settings that only trials have."""

from typing import Annotated, Literal

from dagster_taste.settings import STUDY_ONLY, StudySettings

Effect = Literal["batch", "panelist", "pair"]


class TrialSettings(StudySettings):
    effects: list[Effect] | None = None
    products: Annotated[tuple[str, str] | None, STUDY_ONLY] = None
