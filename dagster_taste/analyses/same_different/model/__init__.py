"""Same/different trials: the exact posterior over which products taste alike."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from dagster_taste.errors import FitError
from dagster_taste.stats.influence import survival
from dagster_taste.stats.intervals import ENDS
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from .. import tables
from ..settings import SameDifferentSettings
from .error_models import ERROR_MODELS, Belief, ErrorModel
from .groupings import MOST_PRODUCTS, Groupings

DIFFERENT, SIMILAR = 0.95, 0.05
_OWN_HYPOTHESES = 15
_FOLLOWED_HYPOTHESES = 8
_MOST_STEPS = 200

Row = dict[str, Any]


def analyse(study: Study[SameDifferentSettings]) -> Results:
    answers, model = study.included, ERROR_MODELS[study.settings.error_model]
    groupings = Groupings(sorted({*answers["product_a"], *answers["product_b"]}))
    if len(groupings.products) > MOST_PRODUCTS:
        raise FitError(f"A same/different trial can hold at most {MOST_PRODUCTS} products.")
    tallies = groupings.tallies(answers)
    belief = Belief(model, tallies)
    ranked = np.argsort(-belief.probability, kind="stable")
    followed = ranked[:_FOLLOWED_HYPOTHESES]
    own: list[Row] = []
    without = {}
    rates = list(_error_rates(belief, None))
    steps = list(_steps(answers, groupings, model, followed, None, _MOST_STEPS))
    tasters = answers.drop_nulls("panelist").partition_by("panelist", as_dict=True)
    for (panelist,), given in sorted(tasters.items()):
        their_tallies = groupings.tallies(given)
        theirs, others = Belief(model, their_tallies), Belief(model, tallies - their_tallies)
        without[panelist] = _p_different(groupings, others.probability)[1]
        likeliest = np.argsort(-theirs.probability, kind="stable")[:_OWN_HYPOTHESES]
        own += [{"panelist": panelist} | row for row in _hypotheses(groupings, theirs, likeliest)]
        rates += _error_rates(theirs, panelist)
        most = max(2 * _MOST_STEPS // len(tasters), 1)
        steps += _steps(given, groupings, model, followed, panelist, min(most, _MOST_STEPS))
    return Results(
        PRODUCT_DIFFERENCES.named(_pairs(groupings, belief, without))
        | tables.SAME_DIFFERENT_HYPOTHESES.named(_hypotheses(groupings, belief, ranked))
        | tables.SAME_DIFFERENT_PANELISTS.named(own)
        | tables.SAME_DIFFERENT_ERROR_RATES.named(rates)
        | tables.SAME_DIFFERENT_BELIEFS.named(steps)
    )


def _hypotheses(groupings: Groupings, belief: Belief, chosen: np.ndarray) -> list[Row]:
    return [
        {"hypothesis": groupings.label(h), "probability": belief.probability[h]} for h in chosen
    ]


def _p_different(groupings: Groupings, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And the verdict, for each pair in sorted order."""
    count = len(groupings.products)
    p = np.minimum(probability @ groupings.differs, 1).reshape(count, -1)[np.triu_indices(count, 1)]
    return p, np.select([p >= DIFFERENT, p <= SIMILAR], ["different", "similar"], "inconclusive")


def _pairs(groupings: Groupings, belief: Belief, without: dict[str, np.ndarray]) -> Iterator[Row]:
    """`without` holds the pairs' verdicts when each taster is left out."""
    p, verdict = _p_different(groupings, belief.probability)
    for i, (a, b) in enumerate(combinations(groupings.products, 2)):
        others = [verdicts[i] for verdicts in without.values()]
        yield {
            "product_a": a,
            "product_b": b,
            "measure": "p_different",
            "estimate": p[i],
            "probability": p[i],
            "verdict": str(verdict[i]),
            **(survival(verdict[i], others, list(without)) if without else {}),
        }


def _error_rates(belief: Belief, panelist: str | None) -> Iterator[Row]:
    edges = np.linspace(0, 1, len(belief.grid) + 1)
    for name, mass in belief.rates().items():
        lo, hi = np.interp(ENDS, np.concatenate([[0], mass.cumsum()]), edges)
        yield {
            "panelist": panelist,
            "rate": name,
            "estimate": mass @ belief.grid,
            "lo": lo,
            "hi": hi,
        }


def _steps(
    answers: pl.DataFrame,
    groupings: Groupings,
    model: ErrorModel,
    followed: np.ndarray,
    panelist: str | None,
    most: int,
) -> Iterator[Row]:
    """After each row, or after `most` evenly spaced ones that end with the last."""
    sets: dict[str | None, np.ndarray] = {groupings.label(h): np.array([h]) for h in followed}
    if (others := np.setdiff1d(np.arange(len(groupings.groups)), followed)).size:
        sets[None] = others
    for rows in np.unique(np.linspace(answers.height, 1, most).round().astype(int)):
        so_far = answers.head(rows)
        belief = Belief(model, groupings.tallies(so_far))
        key = {"panelist": panelist, "trials": so_far["count"].sum()}
        for label, among in sets.items():
            first_rate = next(iter(belief.rates(among).values()))
            for tenth, mass in enumerate(first_rate.reshape(10, -1).sum(axis=1)):
                rate = (tenth + 0.5) / 10
                yield key | {"hypothesis": label, "error_rate": rate, "probability": mass}
