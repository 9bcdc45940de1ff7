"""The A/not-A test (ISO 8588): is A called A more often than another product is?"""

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from dagster_taste.rules import finding
from dagster_taste.stats.rates import fisher_p
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from ..settings import ForcedChoiceSettings
from ..tables import FORCED_CHOICE_TESTS
from .protocols import SUSPICIOUS

METHOD = (
    "d′ is z(hits) − z(false alarms), with Gourevitch and Galanter's interval, and Fisher's exact "
    "test gives p. Where people answer several times and differ, their answers count for less."
)
# With no bias, A is then called A by a fifth of people more than the other product is.
DEFAULT_MARGIN = float(2 * ndtri(0.6))
_COUNT, _SAID_A = pl.col("count"), pl.col("answer") == "A"
# Answers about A are right when they say A.
_IS_A = pl.col("correct") == _SAID_A


def analyse(study: Study[ForcedChoiceSettings]) -> Results:
    rows, settings = study.included, study.settings
    margin, reference = settings.margin or DEFAULT_MARGIN, rows.filter(_IS_A)
    differences, tests, findings = [], [], []
    for (name,), own in sorted(rows.filter(~_IS_A).partition_by("product_a", as_dict=True).items()):
        both = pl.concat([reference, own])
        tallies = np.array([_tally(reference), _tally(own)])
        said, served = tallies.T
        key = dict(
            zip(("product_a", "product_b"), sorted([reference["product_a"][0], name]), strict=True)
        )
        d, se = d_prime(said, served)
        tests.append(
            key
            | {"correct": int(said[0] + served[1] - said[1]), "total": int(served.sum())}
            | {"guessing": 0.5, "p_value": fisher_p(*tallies), "method": "fisher"}
            | dict(zip(("d_prime", "d_prime_lo", "d_prime_hi"), _interval(d, se), strict=True))
        )
        if fisher_p(*tallies[::-1]) < SUSPICIOUS:
            counts = tests[-1]
            findings.append(
                finding("worse_than_guessing", correct=counts["correct"], total=counts["total"])
            )
        effect = _design_effect(both)
        se *= np.sqrt(effect)
        verdict = "similar" if abs(d) + ndtri(1 - settings.beta) * se < margin else "inconclusive"
        if fisher_p(*np.round(tallies / effect)) < settings.alpha:
            verdict = "different"
        differences.append(
            key
            | dict(zip(("estimate", "lo", "hi"), _interval(d, se), strict=True))
            | {"measure": "d_prime", "margin": margin, "verdict": verdict}
            | {"probability": ndtr((d - margin) / se)}
        )
    if not rows["panelist"].count():
        findings.append(finding("answers_taken_as_independent"))
    return Results(
        PRODUCT_DIFFERENCES.named(differences) | FORCED_CHOICE_TESTS.named(tests), tuple(findings)
    )


def d_prime(said: np.ndarray, served: np.ndarray) -> tuple[float, float]:
    """With its standard error, from how often A and the other product were called A."""
    # None and all are taken as half an answer less extreme, which keeps d′ finite.
    rate = said.clip(0.5, served - 0.5) / served
    z = ndtri(rate)
    variance = 2 * np.pi * np.exp(z**2) * rate * (1 - rate) / served
    return float(z[0] - z[1]), float(np.sqrt(variance.sum()))


def _tally(rows: pl.DataFrame) -> tuple[int, int]:
    return rows.select(said=_COUNT.filter(_SAID_A).sum(), served=_COUNT.sum()).row(0)


def _interval(d: float, se: float) -> list[float]:
    return [max(d + z * se, 0) for z in (0, ndtri(0.025), ndtri(0.975))]


def _design_effect(rows: pl.DataFrame) -> float:
    """How much more the gap between the two rates varies than with independent answers."""
    served = _COUNT.sum().over(_IS_A)
    rate = (_COUNT * _SAID_A).sum().over(_IS_A) / served
    pulls = rows.with_columns(pull=(2 * _IS_A - 1) * (_SAID_A - rate) / served)
    independent = pulls.select((_COUNT * pl.col("pull") ** 2).sum()).item()
    people = pulls.drop_nulls("panelist").group_by("panelist").agg((_COUNT * pl.col("pull")).sum())
    if len(people) < 2 or len(people) == rows["count"].sum() or not independent:
        return 1
    return max(len(people) * people["count"].sort().to_numpy().var(ddof=1) / independent, 1)
