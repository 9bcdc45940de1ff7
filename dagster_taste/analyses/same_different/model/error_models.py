"""The two error models. Both take tallies: hypotheses × (alike, unlike) × (same, different)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, logsumexp, softmax

_TENTHS = np.array([10, 13, 16, 14, 12, 8, 4, 2, 1, 1]) / 81
# Hypotheses this far behind, in log probability, cannot show in any published digit.
_NEGLIGIBLE = 50


@dataclass(frozen=True)
class ErrorModel:
    log_evidence: Callable[[np.ndarray], np.ndarray]
    """Exact, up to a constant."""
    log_densities: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
    """Of each rate given each hypothesis, on a grid, up to a constant."""


def _log_kernel(wrong: np.ndarray, right: np.ndarray, rate: np.ndarray) -> np.ndarray:
    return wrong[:, None] * np.log(rate) + right[:, None] * np.log1p(-rate)


def _one_rate_evidence(tallies: np.ndarray) -> np.ndarray:
    wrong, right = tallies[:, 0, 1] + tallies[:, 1, 0] + 1, tallies[:, 0, 0] + tallies[:, 1, 1] + 1
    below = betainc(wrong[:, None], right[:, None], np.linspace(0, 1, 11))
    return betaln(wrong, right) + np.log(np.diff(below) @ _TENTHS)


def _one_rate_densities(tallies: np.ndarray, rate: np.ndarray) -> dict[str, np.ndarray]:
    wrong, right = tallies[:, 0, 1] + tallies[:, 1, 0], tallies[:, 0, 0] + tallies[:, 1, 1]
    return {"error": _log_kernel(wrong, right, rate) + np.log(_TENTHS[(rate * 10).astype(int)])}


def _two_rates_evidence(tallies: np.ndarray) -> np.ndarray:
    """Two beta integrals, times the probability that the false-alarm rate is under the hit rate."""
    (b0, a0), (b1, a1) = tallies.transpose(1, 2, 0) + 1
    bound = betaln(a0, b0) + betaln(a1, b1)

    def exact(h: int) -> float:
        # That probability is a beta-binomial tail.
        n, i = a1[h] + b1[h] - 1, np.arange(a1[h])
        log_choose = -np.log(n + 1) - betaln(i + 1, n - i + 1)
        tail = logsumexp(log_choose + betaln(a0[h] + i, b0[h] + n - i)) - betaln(a0[h], b0[h])
        return float(bound[h] + tail)

    evidence, best = np.full(len(bound), -np.inf), -np.inf
    for h in np.argsort(-bound):
        if bound[h] < best - _NEGLIGIBLE:
            break
        evidence[h] = exact(h)
        best = max(best, evidence[h])
    return evidence


def _two_rates_densities(tallies: np.ndarray, rate: np.ndarray) -> dict[str, np.ndarray]:
    (rejections, false_alarms), (misses, hits) = tallies.transpose(1, 2, 0)

    def density(wrong: np.ndarray, right: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        # The two rates must sum to less than 1.
        room = betainc(a[:, None] + 1, b[:, None] + 1, 1 - rate)
        return _log_kernel(wrong, right, rate) + np.log(room + np.finfo(float).tiny)

    return {
        "false_alarm": density(false_alarms, rejections, misses, hits),
        "miss": density(misses, hits, false_alarms, rejections),
    }


ERROR_MODELS = {
    "one-rate": ErrorModel(_one_rate_evidence, _one_rate_densities),
    "two-rates": ErrorModel(_two_rates_evidence, _two_rates_densities),
}


class Belief:
    """The posterior over hypotheses and error rates. Equal tallies are worked out once."""

    def __init__(self, model: ErrorModel, tallies: np.ndarray) -> None:
        distinct, self._which = np.unique(tallies, axis=0, return_inverse=True)
        self.probability: np.ndarray = softmax(model.log_evidence(distinct)[self._which])
        # Fine enough for the narrowest density that this many answers can give.
        steps = 100 * int(np.clip(np.sqrt(tallies[0].sum()) / 3, 2, 100))
        self.grid = (np.arange(steps) + 0.5) / steps
        self._likely = np.bincount(self._which, self.probability) > 1e-7
        self._densities = model.log_densities(distinct[self._likely], self.grid)

    def rates(self, among: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        """The probability of each grid point together with one of the chosen hypotheses."""
        weight = np.bincount(self._which[among], self.probability[among], len(self._likely))
        return {
            name: weight[self._likely] @ softmax(log_density, axis=1)
            for name, log_density in self._densities.items()
        }
