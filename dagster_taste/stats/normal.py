"""Means over a normal distribution, by quadrature."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

_Z, _WEIGHTS = np.polynomial.legendre.leggauss(200)
# Nodes and weights for the mean over a standard normal's positive half, then over all of it.
HALF = 5 * (_Z + 1)
HALF_WEIGHTS = 10 * _WEIGHTS * np.exp(-(HALF**2) / 2) / np.sqrt(2 * np.pi)
NORMAL, NORMAL_WEIGHTS = np.concatenate([-HALF, HALF]), np.tile(HALF_WEIGHTS / 2, 2)


def mean_chance(logit: np.ndarray | float, sd: np.ndarray | float) -> np.ndarray:
    """Over people whose logits are normal."""
    return expit(np.multiply.outer(sd, NORMAL) + np.expand_dims(logit, -1)) @ NORMAL_WEIGHTS


def typical_logit(chance: float, sd: float) -> float:
    """The inverse of `mean_chance`. Certainty has no logit, so it counts as just short of it."""
    return float(brentq(lambda x: mean_chance(x, sd) - min(chance, 1 - 1e-9), -99, 99))
