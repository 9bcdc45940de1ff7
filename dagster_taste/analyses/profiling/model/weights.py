"""Each panelist's say in the panel's means. Only that of a very noisy panelist is cut."""

import numpy as np

from .consensus import Consensus

_TYPICAL_SPREAD = 0.2
# Someone counts in full up to this multiple of the median panelist's error variance.
_FULL_WEIGHT = 2.5
# The precision of what is taken for granted: that a panelist is like the others.
_PRIOR = 10


def weights_in_means(fits: list[Consensus], panelists: int) -> tuple[np.ndarray, float]:
    """The weights, and the panel's mean scale use over its mean with those weights."""
    slope, slope_weight, log_noise, noise_weight = np.zeros((4, panelists))
    for fit in fits:
        for one in fit.attribute.varying:
            y, m = np.array([one.y / fit.unit, fit.patterns[one]]) / np.sqrt(fit.variance(one))
            narrowing = 1 / (1 + _TYPICAL_SPREAD**2 * m @ m)
            slope[one.panelist] += (m @ y - m @ m) * narrowing
            slope_weight[one.panelist] += m @ m * narrowing
            # Around its own slope, as far as that shows: a reversal is no error.
            residual = y - (m @ y + 2) / (m @ m + 2) * m
            weight = 1 / (0.7 / len(y) + _TYPICAL_SPREAD**2)
            log_noise[one.panelist] += weight * np.log(np.mean(residual**2) + 0.01) / 2
            noise_weight[one.panelist] += weight
    log_noise -= noise_weight * log_noise.sum() / noise_weight.sum()
    variance = np.exp(2 * log_noise / (noise_weight + _PRIOR))
    weights = np.minimum(_FULL_WEIGHT * np.median(variance) / variance, 1)
    scale_use = np.clip(1 + slope / (slope_weight + _PRIOR), 0.1, None)
    return weights, float(scale_use.mean() / np.average(scale_use, weights=weights))
