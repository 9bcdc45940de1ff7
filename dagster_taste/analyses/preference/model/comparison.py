"""Whether the groups of effects earn their place: nested models compared by leave-one-out."""

from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import sparse
from scipy.special import log_expit

from dagster_taste.analyses.choices import Choices
from dagster_taste.inference.sampler import Draws

_DRAWS = 2000
_RELIABLE_K = 0.7
# All the answers of a large trial would fill the memory.
_AT_ONCE = 1000


def compare(fits: dict[str, tuple[Choices, Draws]]) -> list[dict[str, Any]]:
    """One row of `preference_models` per fit. All must share their cells."""
    choices, _ = next(iter(fits.values()))
    # Leaving out any one of a cell's equal answers is the same, so each kind is done once.
    counts = np.concatenate([choices.successes, choices.answers - choices.successes])
    given, weight = counts > 0, counts[counts > 0]
    pointwise, unreliable = {}, {}
    for name, (nested, draws) in fits.items():
        design = nested.design
        answers = sparse.vstack([design, -design], format="csr")[given]
        pointwise[name], k = _leave_one_out(answers, nested.coefficients(draws, _DRAWS))
        unreliable[name] = np.average(k > _RELIABLE_K, weights=weight)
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


def _leave_one_out(answers: sparse.csr_array, coefficients: np.ndarray) -> np.ndarray:
    """Each answer's elpd and Pareto k, given the design of its logit."""
    _, distinct, which = np.unique(
        answers @ coefficients[0], return_index=True, return_inverse=True
    )
    by_draw = np.ascontiguousarray(coefficients.T)
    parts = [
        array_stats.loo(log_expit(answers[some] @ by_draw)[:, None, :])[:2]
        for some in np.split(distinct, range(_AT_ONCE, len(distinct), _AT_ONCE))
    ]
    return np.hstack(parts)[:, which]
