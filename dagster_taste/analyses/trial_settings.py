"""The settings that only trials have."""

from typing import Annotated, Literal

from pydantic import Field

from dagster_taste.settings import STUDY_ONLY, StudySettings

Effect = Literal["batch", "panelist", "pair"]


class TrialSettings(StudySettings):
    UNUSED = ("attributes",)

    margin: float | None = Field(default=None, gt=0)
    effects: list[Effect] | None = None
    products: Annotated[tuple[str, str] | None, STUDY_ONLY] = None
