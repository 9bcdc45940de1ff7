"""The convergence gate: what a fit must meet before any of its numbers is published.

R-hat and ESS are those of Vehtari et al. (2021), for many quantities at once. The tests hold them
to ArviZ's, which takes one quantity at a time, and longer to import than a small fit takes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtri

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
        worst |= Mixing(_rhat(draws, bulk), _ess(bulk))
    for draws in _by_chain(chains, other):
        worst |= Mixing(other_rhat=_rhat(draws, _normal_scores(draws)))
    return worst


def _by_chain(chains: int, arrays: Iterable[np.ndarray]) -> Iterable[np.ndarray]:
    """Quantities × half chains × draws."""
    for draws in arrays:
        if draws.size:
            yield draws.reshape(len(draws), -1).T.reshape(-1, 2 * chains, len(draws) // chains // 2)


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    flat = draws.reshape(len(draws), -1)
    ranks = pl.Series(flat).arr.to_list().list.eval(pl.element().rank())
    # Ties make half ranks.
    scores = ndtri((np.arange(2, 2 * flat.shape[1] + 1) / 2 - 3 / 8) / (flat.shape[1] + 1 / 4))
    places = (2 * ranks.explode().to_numpy() - 2).astype(int).reshape(draws.shape)
    return np.where(np.isnan(draws), np.nan, scores[places])


def _variances(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within the chains, and over all of them."""
    within, length = draws.var(axis=2, ddof=1).mean(axis=1), draws.shape[2]
    return within, within * (length - 1) / length + draws.mean(axis=2).var(axis=1, ddof=1)


def _rhat(draws: np.ndarray, bulk: np.ndarray) -> float:
    tails = _normal_scores(np.abs(draws - np.median(draws, axis=(1, 2), keepdims=True)))
    within, overall = _variances(np.concatenate([bulk, tails]))
    return np.sqrt(np.max(overall / within))


def _ess(draws: np.ndarray) -> float:
    """The least of the quantities', with autocorrelations summed while their pairs are positive."""
    (within, overall), (_, chains, length) = _variances(draws), draws.shape
    spectrum = np.abs(np.fft.rfft(draws - draws.mean(axis=2, keepdims=True), 2 * length)) ** 2
    covariance = np.fft.irfft(spectrum.mean(axis=1))[:, : (length - 1) // 2 * 2] / length
    correlation = 1 - (within[:, None] - covariance) / overall[:, None]
    correlation[:, 0] = 1
    pairs = np.minimum.accumulate(correlation[:, :-2:2] + correlation[:, 1:-2:2], axis=1)
    next_one = correlation[np.arange(len(pairs)), 2 * (pairs > 0).sum(axis=1)]
    steps = 2 * pairs.clip(0).sum(axis=1) - 1 + next_one.clip(0)
    return chains * length / np.maximum(steps.max(), 1 / np.log10(chains * length))
