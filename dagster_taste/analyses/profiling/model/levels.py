"""The second hierarchy, on what the contrasts leave out: grand mean, levels and sittings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

_GRID = np.geomspace(0.01, 10, 48)


@dataclass(frozen=True)
class Levels:
    """Draws in score units, except `level`: each panelist's posterior mean."""

    grand_mean: np.ndarray
    level_sd: np.ndarray
    sitting_sd: np.ndarray
    level: np.ndarray


def fit_levels(
    panelist: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    draws: int,
    rng: np.random.Generator,
) -> Levels:
    """Fits mean = grand + level[panelist] + sitting + Normal(0, variance), one row per sitting.

    Everything but the two sds is Gaussian and integrates out, so those go on a grid.
    """
    unit = np.sqrt(mean.var() + variance.mean())
    repeated = len(mean) > panelist.max() + 1
    # With one sitting each, the sitting cannot be told from the level and counts as level.
    level_sd, sitting_sd = unit * _GRID, unit * _GRID if repeated else np.zeros(1)
    log_prior = np.log(_GRID) - 2 * np.log1p(_GRID**2 / 3)  # Half-t(3), on a log grid.

    weight = 1 / (sitting_sd[:, None] ** 2 + variance)
    precision = np.array([np.bincount(panelist, row) for row in weight])
    own_mean = np.array([np.bincount(panelist, row * mean) for row in weight]) / precision
    within = np.sum(weight * (mean - own_mean[:, panelist]) ** 2 - np.log(weight), axis=1)

    between = 1 / (level_sd[:, None, None] ** 2 + 1 / precision)
    total = between.sum(axis=-1)
    grand = np.sum(between * own_mean, axis=-1) / total
    gap = own_mean - grand[..., None]
    deviance = within + np.log(total) + np.sum(between * gap**2 - np.log(between / precision), -1)
    posterior = softmax(log_prior[:, None] + (log_prior if repeated else 0) - deviance / 2)

    i, k = np.unravel_index(rng.choice(posterior.size, draws, p=posterior.ravel()), posterior.shape)
    level = np.einsum("ik,ikj->j", posterior * level_sd[:, None] ** 2, between * gap)
    return Levels(rng.normal(grand[i, k], total[i, k] ** -0.5), level_sd[i], sitting_sd[k], level)
