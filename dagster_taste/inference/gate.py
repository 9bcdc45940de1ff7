"""The convergence gate: what a fit must meet before any of its numbers is published."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri
from scipy.stats import rankdata

KEY_RHAT = 1.02
KEY_ESS = 400
OTHER_RHAT = 1.05
DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Mixing:
    """The worst R-hat and bulk ESS among key quantities, and R-hat among the other ones."""

    key_rhat: float = 1.0
    key_ess: float = np.inf
    other_rhat: float = 1.0

    def __or__(self, other: "Mixing") -> "Mixing":
        # NumPy's max and min pass a NaN on, and a NaN misses the gate.
        return Mixing(
            np.max([self.key_rhat, other.key_rhat]),
            np.min([self.key_ess, other.key_ess]),
            np.max([self.other_rhat, other.other_rhat]),
        )

    def misses(self, divergences: int, draws: int) -> list[str]:
        tests = {
            f"R-hat is {self.key_rhat:.3f}, over {KEY_RHAT}": self.key_rhat <= KEY_RHAT,
            f"the effective sample size is {self.key_ess:.0f}, under {KEY_ESS}": (
                self.key_ess >= KEY_ESS
            ),
            f"R-hat is {self.other_rhat:.3f}, over {OTHER_RHAT}": self.other_rhat <= OTHER_RHAT,
            f"{divergences} of {draws} transitions diverged": (
                divergences <= DIVERGENT_SHARE * draws
            ),
        }
        return [miss for miss, passed in tests.items() if not passed]


def mixing(chains: int, key: Iterable[np.ndarray] = (), other: Iterable[np.ndarray] = ()) -> Mixing:
    """Each array holds draws along its first axis, one chain after another."""
    worst = Mixing()
    for draws in _by_chain(chains, key):
        bulk = _normal_scores(draws)
        worst |= Mixing(_rhat(draws, bulk), np.min(array_stats.ess(bulk, method="identity")))
    for draws in _by_chain(chains, other):
        worst |= Mixing(other_rhat=_rhat(draws, _normal_scores(draws)))
    return worst


def _by_chain(chains: int, arrays: Iterable[np.ndarray]) -> Iterable[np.ndarray]:
    """Quantities × half chains × draws."""
    for draws in arrays:
        if draws.size:
            yield draws.reshape(len(draws), -1).T.reshape(-1, 2 * chains, len(draws) // chains // 2)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    """ArviZ ranks one quantity at a time, which took longer than the rest of an analysis."""
    ranks = rankdata(draws.reshape(len(draws), -1), axis=1)
    return ndtri((ranks - 3 / 8) / (ranks.shape[1] + 1 / 4)).reshape(draws.shape)


def _rhat(draws: np.ndarray, bulk: np.ndarray) -> float:
    tails = _normal_scores(np.abs(draws - np.median(draws, axis=(1, 2), keepdims=True)))
    return np.max(array_stats.rhat(np.concatenate([bulk, tails]), method="identity"))
