"""A trend over time: a Gaussian process that averages over shapes, by how well each fits."""

from itertools import product

import numpy as np
from scipy.special import softmax

DRAWS = 2000
# How much a shape may add over the study, in error sds, and a rough line around it.
_SIZES, _ROUGHNESS = (1, 3, 8), {0.02: 4, 0.7: 1}
# How far the start may lie from 0, where it is not 0 by definition.
_OFFSETS = {0.02: 4, 3: 1}


def trend_draws(
    grid: np.ndarray,
    seen: np.ndarray,
    change: np.ndarray,
    covariance: np.ndarray,
    sd: float,
    starts_at_zero: bool,
    p_change: float,
    seed: int,
) -> np.ndarray:
    """Draws × grid, given estimates of the `change` at the grid's points that are `seen`.

    `p_change` is the prior probability of any change at all.
    """
    kernels, weights = _prior((grid - grid[0]) / (grid[-1] - grid[0]), starts_at_zero, p_change)
    kernels = kernels * sd**2
    totals = kernels[:, seen][:, :, seen] + covariance
    inverses = np.linalg.inv(totals)
    evidence = -(np.linalg.slogdet(totals)[1] + inverses @ change @ change) / 2
    shares = softmax(np.log(weights) + evidence)
    counts = np.diff(np.round(DRAWS * np.append(0, shares.cumsum()))).astype(int)
    rng, curves = np.random.default_rng(seed), []
    for kernel, inverse, count in zip(kernels, inverses, counts, strict=True):
        if count:
            gain = kernel[:, seen] @ inverse
            left = kernel - gain @ kernel[seen] + 1e-9 * sd**2 * np.eye(len(grid))
            noise = rng.standard_normal((count, len(grid))) @ np.linalg.cholesky(left).T
            curves.append(gain @ change + noise)
    drawn = np.vstack(curves)
    return drawn - drawn[:, :1] if starts_at_zero else drawn


def _prior(t: np.ndarray, starts_at_zero: bool, p_change: float) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of each kind of trend at times from 0 to 1, and its weight."""
    shapes = [(1 - np.exp(-rate * t), 3) for rate in (2, 5, 12)] + [(t, 4), (t**2, 1)]
    # Spoilage may also set in after a lag, and then go on or be over.
    ramps = (0.25, 1), (0.5, 1), (0.75, 1), (0.25, 0.5), (0.5, 0.75), (0.6, 0.7)
    shapes += [(np.clip((t - start) / (end - start), 0, 1), 1) for start, end in ramps]
    rough = np.minimum.outer(t, t)
    changing = [
        (size**2 * np.outer(shape, shape) + roughness**2 * rough, usual * weight)
        for (shape, usual), size, (roughness, weight) in product(shapes, _SIZES, _ROUGHNESS.items())
    ]
    still = sum(weight for _, weight in changing) * (1 / p_change - 1)
    trends = [(0.02**2 * rough, still), *changing]
    offsets = {0.0: 1} if starts_at_zero else _OFFSETS
    kernels = [kernel + offset**2 for offset in offsets for kernel, _ in trends]
    weights = np.outer(list(offsets.values()), [weight for _, weight in trends])
    return np.array(kernels), weights.ravel()
