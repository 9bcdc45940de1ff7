"""The settings of a same/different trial."""

from typing import Literal

from dagster_taste.settings import StudySettings


class SameDifferentSettings(StudySettings):
    UNUSED = ("attributes", "seed")
    error_model: Literal["two-rates", "one-rate"] = "two-rates"
