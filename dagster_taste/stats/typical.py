"""The standard that a panelist is held to."""

import numpy as np

_USUAL_FACTOR = 1.6


def typical(draws: np.ndarray) -> np.ndarray:
    """In each draw, the median of the panelists within a factor of 1.6 of the panel's median.

    Poor panelists would otherwise shift the standard, and so excuse one another.
    """
    own = draws.mean(axis=0)
    middle = np.nanquantile(own, 0.5, method="nearest")
    usual = (own == middle) | ((own > middle / _USUAL_FACTOR) & (own < middle * _USUAL_FACTOR))
    return np.median(draws[:, usual], axis=1)
