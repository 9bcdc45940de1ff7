"""Whether the groups of effects earn their place: nested models compared by leave-one-out."""

from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import log_expit

from dagster_taste.analyses.choices import Choices
from dagster_taste.inference.sampler import Draws

_DRAWS = 2000
_RELIABLE_K = 0.7


def compare(fits: dict[str, tuple[Choices, Draws]]) -> list[dict[str, Any]]:
    """One row of `preference_models` per fit. All must share their cells."""
    choices, _ = next(iter(fits.values()))
    # Leaving out any one of a cell's equal answers is the same, so each kind is done once.
    counts = np.concatenate([choices.successes, choices.answers - choices.successes])
    given, weight = counts > 0, counts[counts > 0]
    pointwise, unreliable = {}, {}
    for name, (nested, draws) in fits.items():
        logits = nested.logits(draws, _DRAWS)
        log_likelihood = log_expit(np.hstack([logits, -logits])[:, given])
        distinct, which = np.unique(log_likelihood[0], return_index=True, return_inverse=True)[1:]
        elpd, k, _ = array_stats.loo(log_likelihood.T[distinct, None, :])
        pointwise[name] = elpd[which]
        unreliable[name] = np.average(k[which] > _RELIABLE_K, weights=weight)
    best = max(pointwise.values(), key=lambda elpd: elpd @ weight)
    rows = []
    for name, elpd in pointwise.items():
        gap = elpd - best
        squares = weight @ (gap - np.average(gap, weights=weight)) ** 2
        rows.append(
            {
                "effects": name,
                "elpd": elpd @ weight,
                "elpd_difference": gap @ weight,
                "elpd_difference_se": np.sqrt(squares),
                "unreliable_share": unreliable[name],
            }
        )
    return rows
