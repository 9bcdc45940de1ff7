"""From posterior draws to published estimates and verdicts."""

import numpy as np

ENDS = (0.025, 0.975)


def summarised(draws: np.ndarray, name: str = "estimate") -> dict[str, np.ndarray]:
    """The mean and central 95% interval over the first axis, under their column names."""
    prefix = "" if name == "estimate" else f"{name}_"
    lo, hi = np.quantile(draws, ENDS, axis=0)
    return {name: draws.mean(axis=0), f"{prefix}lo": lo, f"{prefix}hi": hi}


def pair_verdict(lo: np.ndarray, hi: np.ndarray, margin: float) -> np.ndarray:
    """For intervals of a difference, where 0 is none. An unknown interval is inconclusive."""
    different = (lo > 0) | (hi < 0)
    similar = (lo > -margin) & (hi < margin)
    return np.select([different, similar], ["different", "similar"], "inconclusive")
