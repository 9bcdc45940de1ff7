"""Thurstonian psychometric functions: the chance of a correct answer at each d′."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, ndtr

from dagster_taste.analysis.intervals import ENDS, pair_verdict

_LARGEST_D_PRIME = 30.0
_Z, _WEIGHTS = np.polynomial.legendre.leggauss(200)
# Nodes and weights for the mean over a standard normal's positive half, then over all of it.
_HALF = 5 * (_Z + 1)
_HALF_WEIGHTS = 10 * _WEIGHTS * np.exp(-(_HALF**2) / 2) / np.sqrt(2 * np.pi)
_NORMAL, _NORMAL_WEIGHTS = np.concatenate([-_HALF, _HALF]), np.tile(_HALF_WEIGHTS / 2, 2)


@dataclass(frozen=True)
class Protocol:
    guessing: float
    chance: Callable[[float], float]

    def d_prime(self, chance: float) -> float:
        """0 at or below guessing, and infinite at certainty."""
        if chance <= self.guessing + 1e-12:
            return 0.0
        if chance >= 1 - 1e-12:
            return np.inf
        return float(brentq(lambda d: self.chance(d) - chance, 0, _LARGEST_D_PRIME))

    def verdict(self, lo: np.ndarray, hi: np.ndarray, margin: float) -> np.ndarray:
        """For intervals of the chance. Doing worse than guessing is no difference."""
        lo, hi = (np.maximum(end - self.guessing, 0) for end in (lo, hi))
        return pair_verdict(lo, hi, self.chance(margin) - self.guessing)


def _triangle(d: float) -> float:
    shift, z = d * np.sqrt(2 / 3), _HALF * np.sqrt(3)
    return (ndtr(shift - z) + ndtr(-shift - z)) @ _HALF_WEIGHTS


def _duo_trio(d: float) -> float:
    a, b = ndtr(d / np.sqrt(2)), ndtr(d / np.sqrt(6))
    return a * b + (1 - a) * (1 - b)


def _tetrad(d: float) -> float:
    other = ndtr(_NORMAL - d)
    return 1 - 2 * (2 * ndtr(_NORMAL) * other - other**2) @ _NORMAL_WEIGHTS


PROTOCOLS = {
    "triangle": Protocol(1 / 3, _triangle),
    "duo-trio": Protocol(1 / 2, _duo_trio),
    "tetrad": Protocol(1 / 3, _tetrad),
    "2-afc": Protocol(1 / 2, lambda d: ndtr(d / np.sqrt(2))),
    "3-afc": Protocol(1 / 3, lambda d: ndtr(_NORMAL + d) ** 2 @ _NORMAL_WEIGHTS),
}


def exact_interval(correct: int, total: int) -> tuple[float, float]:
    """Clopper and Pearson's, for the chance of a correct answer."""
    lo = betaincinv(correct, total - correct + 1, ENDS[0]) if correct else 0.0
    hi = betaincinv(correct + 1, total - correct, ENDS[1]) if correct < total else 1.0
    return lo, hi


def mean_chance(logit: np.ndarray | float, sd: np.ndarray | float) -> np.ndarray:
    """Over people whose logits are normal."""
    return expit(np.multiply.outer(sd, _NORMAL) + np.expand_dims(logit, -1)) @ _NORMAL_WEIGHTS


def typical_logit(chance: float, sd: float) -> float:
    """The inverse of `mean_chance`. Certainty has no logit, so it counts as just short of it."""
    return float(brentq(lambda x: mean_chance(x, sd) - min(chance, 1 - 1e-9), -99, 99))
