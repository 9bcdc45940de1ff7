"""The settings of known answers."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field

from dagster_taste.analyses.settings import SpikeSettings
from dagster_taste.settings import STUDY_ONLY, ScoredSettings, SettingsTable, StudySettings
from dagster_taste.text.spelling import matches

VALID_DAYS = 365
# Fewer can neither show a good hit rate nor fail anybody.
FEWEST_ANSWERS = 5


def _ends(given: Any) -> Any:
    """A single value is a range too."""
    ends = list(given) if isinstance(given, list | tuple) else [given]
    return ends * 2 if len(ends) == 1 else ends


def _in_order(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("give the low end first, as in [4, 6]")
    return ends


class Target(SettingsTable):
    """The range in which a reference or spiked sample should score."""

    product: str
    attribute: str
    range: Annotated[tuple[float, float], BeforeValidator(_ends), AfterValidator(_in_order)]


class PassMarks(SettingsTable):
    """What it takes to qualify, and how sure we must be that somebody does not."""

    hit_rate: float = Field(default=0.7, ge=0, le=1)
    false_alarm_rate: float = Field(default=0.3, ge=0, le=1)
    flag_probability: float = Field(default=0.75, gt=0.5, lt=1)


class QualificationSettings(StudySettings):
    limits: PassMarks = PassMarks()
    valid_days: int = Field(default=VALID_DAYS, gt=0, le=36_500)


class KnownAnswerSettings(SpikeSettings, QualificationSettings, ScoredSettings):
    target: Annotated[list[Target], STUDY_ONLY] = []

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        products, attributes = (sorted(labels.get(role, ())) for role in ("product", "attribute"))
        targets: dict[tuple[str, str], Target] = {}
        # The more exact come last, and so win.
        for each in sorted(self.target, key=lambda t: -(t.product + t.attribute).count("*")):
            for p in matches([each.product], products):
                for a in matches([each.attribute], attributes):
                    targets[p, a] = Target(product=p, attribute=a, range=each.range)
        spelt = {"target": list(targets.values())} if self.target else {}
        return super().spelt_out(labels).model_copy(update=spelt)
