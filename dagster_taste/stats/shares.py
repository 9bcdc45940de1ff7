"""Shares of people who put one product before another."""

import numpy as np

from dagster_taste.errors import SettingsError
from dagster_taste.stats.intervals import pair_verdict

DEFAULT_MARGIN = 0.05
# A difference of two worths then has the prior Normal(0, 2).
WORTH_SD = np.sqrt(2)


def share_margin(given: float | None) -> float:
    """The margin may be given as a share (0.05) or in points (5)."""
    margin = given or DEFAULT_MARGIN
    share = margin / 100 if margin >= 1 else margin
    if share >= 0.5:
        raise SettingsError(
            f"study.toml: margin: {margin:g} would call every preference similar. Give the "
            "distance from an even split, as a share (0.05) or in points (5)."
        )
    return share


def share_verdict(lo: np.ndarray, hi: np.ndarray, margin: float) -> np.ndarray:
    return pair_verdict(lo - 0.5, hi - 0.5, margin)
