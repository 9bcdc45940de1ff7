"""The convergence gate: what a fit must meet before any of its numbers is published.

R-hat and ESS are those of Vehtari et al. (2021), as ArviZ computes them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

KEY_RHAT = 1.02
KEY_ESS = 400
OTHER_RHAT = 1.05
DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Mixing:
    """The worst R-hat and bulk ESS among key quantities, and R-hat among the other ones."""

    key_rhat: float
    key_ess: float
    other_rhat: float

    def misses(self, divergences: int, draws: int) -> list[str]:
        tests = {
            f"R-hat is {self.key_rhat:.3f}, over {KEY_RHAT}": self.key_rhat <= KEY_RHAT,
            f"the effective sample size is {self.key_ess:.0f}, under {KEY_ESS}": (
                self.key_ess >= KEY_ESS
            ),
            f"R-hat is {self.other_rhat:.3f}, over {OTHER_RHAT}": self.other_rhat <= OTHER_RHAT,
            f"{divergences} of {draws} transitions diverged": few_diverged(divergences, draws),
        }
        return [miss for miss, passed in tests.items() if not passed]


def few_diverged(divergences: int, draws: int) -> bool:
    return divergences <= DIVERGENT_SHARE * draws


def mixing(chains: int, key: Sequence[np.ndarray], other: Sequence[np.ndarray] = ()) -> Mixing:
    """Each array holds draws along its first axis, one chain after another."""

    def each(statistic: Callable[[np.ndarray], float], arrays: Sequence[np.ndarray]) -> list[float]:
        quantities = (one for draws in arrays for one in draws.reshape(len(draws), -1).T)
        return [statistic(one.reshape(chains, -1)) for one in quantities]

    # NumPy's max and min pass a NaN on, and a NaN misses the gate.
    return Mixing(
        np.max(each(array_stats.rhat, key), initial=1),
        np.min(each(array_stats.ess, key), initial=np.inf),
        np.max(each(array_stats.rhat, other), initial=1),
    )
