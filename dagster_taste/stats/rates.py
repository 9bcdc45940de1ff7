"""Rates from counts, with Jeffreys' beta prior. Counts are successes and trials."""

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
