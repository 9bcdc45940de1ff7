"""The settings that only profiles have."""

from collections.abc import Collection, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator

from dagster_taste.analyses.settings import QualitySettings
from dagster_taste.settings import STUDY_ONLY
from dagster_taste.text.spelling import matches


def _several(products: list[str]) -> list[str]:
    if len(products) < 2 and "*" not in "".join(products):
        raise ValueError("name at least two products in each group")
    return products


class ProfileSettings(QualitySettings):
    duplicates: Annotated[list[Annotated[list[str], AfterValidator(_several)]], STUDY_ONLY] = []

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        groups = [
            list(matches(group, sorted(labels.get("product", ())))) for group in self.duplicates
        ]
        return super().spelt_out(labels).model_copy(update={"duplicates": groups} if groups else {})
