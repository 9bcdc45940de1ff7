"""The settings that only profiles have."""

from collections.abc import Collection, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from dagster_taste.analyses.lots.settings import LotLimits, LotSettings
from dagster_taste.analyses.qualification.settings import KnownAnswerSettings, PassMarks
from dagster_taste.settings import STUDY_ONLY
from dagster_taste.text.spelling import matches


def _several(products: list[str]) -> list[str]:
    if len(products) < 2 and "*" not in "".join(products):
        raise ValueError("name at least two products in each group")
    return products


class Limits(LotLimits, PassMarks):
    """A profile's limits, which add where a panelist's performance stops being acceptable."""

    discrimination: float = Field(default=0.65, gt=0, lt=1)
    scale_use: float = Field(default=0.65, gt=0, lt=1)
    noise: float = Field(default=1.4, gt=1)
    disagreement: float = Field(default=2.5, gt=1)
    watch_probability: float = Field(default=0.5, gt=0, lt=1)


class ProfileSettings(KnownAnswerSettings, LotSettings):
    limits: Limits = Limits()
    duplicates: Annotated[list[Annotated[list[str], AfterValidator(_several)]], STUDY_ONLY] = []

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        groups = [
            list(matches(group, sorted(labels.get("product", ())))) for group in self.duplicates
        ]
        return super().spelt_out(labels).model_copy(update={"duplicates": groups} if groups else {})
