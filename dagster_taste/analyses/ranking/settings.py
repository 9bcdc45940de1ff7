"""The settings of a ranking."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from dagster_taste.analyses.qualification.settings import QualificationSettings
from dagster_taste.reading.directions import DirectedSettings
from dagster_taste.settings import STUDY_ONLY

_Series = Annotated[list[str], Field(min_length=2)]


def _several(given: object) -> object:
    lone = isinstance(given, list | tuple) and given and not isinstance(given[0], list | tuple)
    return [given] if lone else given


class RankingSettings(DirectedSettings, QualificationSettings):
    UNUSED = ("scale", "scales", "score_margin")
    NOT_FROM_LAB = ("blank", "reversed")

    order: Annotated[list[_Series], BeforeValidator(_several), STUDY_ONLY] = []
    """The true order of each series of products, from rank 1."""
