"""Rates from counts, with Jeffreys' beta prior. Counts are successes and trials."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, betaincinv

Counts = tuple[float, float]

_QUANTILES = (np.arange(400) + 0.5) / 400


def p_under(counts: Counts, limit: float) -> float:
    return float(betainc(*_posterior(counts), limit))


def p_higher(one: Counts, other: Counts) -> float:
    """That the first rate is the higher."""
    return float(betainc(*_posterior(other), betaincinv(*_posterior(one), _QUANTILES)).mean())


def _posterior(counts: Counts) -> tuple[float, float]:
    return counts[0] + 0.5, counts[1] - counts[0] + 0.5


def fisher_p(one: Sequence[float], other: Sequence[float]) -> float:
    """Fisher's exact test that the first rate is the higher. Each is a count and its total."""
    # It is slow to import, and most studies never need it.
    from scipy.stats import hypergeom

    return float(hypergeom.sf(one[0] - 1, one[1] + other[1], one[0] + other[0], one[1]))
