"""The settings that only profiles have."""

from typing import Annotated

from pydantic import Field

from dagster_taste.settings import STUDY_ONLY, Range, SettingsTable, StudySettings


class Target(SettingsTable):
    """The range in which a reference or spiked sample should score."""

    product: str
    attribute: str
    range: Range


class Limits(SettingsTable):
    """Where a panelist's performance stops being acceptable, and how sure we must be."""

    discrimination: float = Field(default=0.75, gt=0, lt=1)
    scale_use: float = Field(default=0.65, gt=0, lt=1)
    noise: float = Field(default=1.4, gt=1)
    disagreement: float = Field(default=2.5, gt=1)
    flag_probability: float = Field(default=0.75, gt=0.5, lt=1)
    watch_probability: float = Field(default=0.4, gt=0, lt=1)


class ProfileSettings(StudySettings):
    limits: Limits = Limits()
    target: Annotated[list[Target], STUDY_ONLY] = []
    duplicates: Annotated[list[Annotated[list[str], Field(min_length=2)]], STUDY_ONLY] = []
