"""Thurstonian psychometric functions: the chance of a correct answer at each d′."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr

from dagster_taste.stats.intervals import ENDS, pair_verdict
from dagster_taste.stats.normal import HALF, HALF_WEIGHTS, NORMAL, NORMAL_WEIGHTS

_LARGEST_D_PRIME = 30.0
_NOTICING = 0.2
# A count so far under guessing is more likely a wrong key than bad luck.
SUSPICIOUS = 0.002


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

    @property
    def default_margin(self) -> float:
        """The d′ at which the same share of people notice, in every protocol."""
        return self.d_prime(self.guessing + _NOTICING * (1 - self.guessing))

    def verdict(self, lo: np.ndarray, hi: np.ndarray, margin: float) -> np.ndarray:
        """For intervals of the chance. Doing worse than guessing is no difference."""
        lo, hi = (np.maximum(end - self.guessing, 0) for end in (lo, hi))
        return pair_verdict(lo, hi, self.chance(margin) - self.guessing)


def _triangle(d: float) -> float:
    shift, z = d * np.sqrt(2 / 3), HALF * np.sqrt(3)
    return (ndtr(shift - z) + ndtr(-shift - z)) @ HALF_WEIGHTS


def _duo_trio(d: float) -> float:
    a, b = ndtr(d / np.sqrt(2)), ndtr(d / np.sqrt(6))
    return a * b + (1 - a) * (1 - b)


def _tetrad(d: float) -> float:
    other = ndtr(NORMAL - d)
    return 1 - 2 * (2 * ndtr(NORMAL) * other - other**2) @ NORMAL_WEIGHTS


PROTOCOLS = {
    "triangle": Protocol(1 / 3, _triangle),
    "duo-trio": Protocol(1 / 2, _duo_trio),
    "tetrad": Protocol(1 / 3, _tetrad),
    "2-afc": Protocol(1 / 2, lambda d: ndtr(d / np.sqrt(2))),
    "3-afc": Protocol(1 / 3, lambda d: ndtr(NORMAL + d) ** 2 @ NORMAL_WEIGHTS),
}


def exact_interval(
    correct: int, total: int, risks: tuple[float, float] = (ENDS[0], ENDS[0])
) -> tuple[float, float]:
    """Clopper and Pearson's, for the chance of a correct answer, with a risk below and above."""
    lo = betaincinv(correct, total - correct + 1, risks[0]) if correct else 0.0
    hi = betaincinv(correct + 1, total - correct, 1 - risks[1]) if correct < total else 1.0
    return lo, hi
