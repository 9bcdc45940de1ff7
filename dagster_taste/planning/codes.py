"""Blinding codes."""

import numpy as np

from dagster_taste.errors import UsageError

# Round numbers, triples and runs are memorable, and may hint at a ranking.
_NEUTRAL = [
    code
    for code in range(100, 1000)
    if code % 50 and code % 111 and str(code) not in "0123456789 9876543210"
]


def blinding_codes(count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct three-digit codes."""
    if count > len(_NEUTRAL):
        raise UsageError(f"There are not {count} three-digit codes for one sitting.")
    return rng.choice(_NEUTRAL, count, replace=False)
