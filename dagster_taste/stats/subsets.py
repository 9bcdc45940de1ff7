"""Hartigan's subsample test of a mean, which is the randomisation test of flipped signs.

Unlike a t test, it cannot be made less sure of a high mean by a higher value. It is about as
powerful, and needs only that errors are symmetric.
"""

import functools
from collections.abc import Sequence

import numpy as np

_ALL_UP_TO, _SAMPLED = 12, 2048
_AT_ONCE = 500


def p_above(samples: Sequence[Sequence[float]], limits: np.ndarray) -> np.ndarray:
    """For each sample, the share of its subsets whose mean is above the limit. Ties count half."""
    sizes, shares = np.array(list(map(len, samples))), np.full(len(samples), np.nan)
    for size in set(sizes) - {0}:
        alike = np.flatnonzero(sizes == size)
        for part in np.split(alike, range(_AT_ONCE, len(alike), _AT_ONCE)):
            # Sorted, so that a sample of the subsets gives the same for any order of the values.
            excess = np.sort([samples[n] for n in part]) - limits[part, None]
            sums = excess @ _halves(size).T
            sums = np.hstack([sums, excess.sum(axis=1, keepdims=True) - sums])
            shares[part] = (np.sign(sums.round(9)).mean(axis=1) + 1) / 2
    return shares


@functools.lru_cache(maxsize=16)
def _halves(size: int) -> np.ndarray:
    """Subsets × values. With their complements they are all the subsets, or a fixed sample."""
    if size <= _ALL_UP_TO:
        return (np.arange(2 ** (size - 1))[:, None] >> np.arange(size) & 1).astype(float)
    return np.random.default_rng(0).integers(0, 2, (_SAMPLED, size)).astype(float)
