"""The settings that only profiles have."""

from collections.abc import Collection, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from dagster_taste.settings import STUDY_ONLY, Range, SettingsTable, StudySettings
from dagster_taste.spelling import matches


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


def _several(products: list[str]) -> list[str]:
    if len(products) < 2 and "*" not in "".join(products):
        raise ValueError("name at least two products in each group")
    return products


class ProfileSettings(StudySettings):
    limits: Limits = Limits()
    target: Annotated[list[Target], STUDY_ONLY] = []
    duplicates: Annotated[list[Annotated[list[str], AfterValidator(_several)]], STUDY_ONLY] = []

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        products, attributes = (sorted(labels.get(role, ())) for role in ("product", "attribute"))
        targets: dict[tuple[str, str], Target] = {}
        # The more exact come last, and so win.
        for each in sorted(self.target, key=lambda t: -(t.product + t.attribute).count("*")):
            for p in matches([each.product], products):
                for a in matches([each.attribute], attributes):
                    targets[p, a] = Target(product=p, attribute=a, range=each.range)
        spelt = {
            "target": list(targets.values()),
            "duplicates": [list(matches(group, products)) for group in self.duplicates],
        }
        return super().spelt_out(labels).model_copy(update={k: v for k, v in spelt.items() if v})
