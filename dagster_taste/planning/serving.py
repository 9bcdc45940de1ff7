"""How samples are served: blinding codes, and orders that balance position and carry-over."""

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


def williams(products: int) -> np.ndarray:
    """Orders in which each product is at each position, and after each other one, equally often.

    An even number of products takes as many orders, and an odd number twice as many.
    """
    steps = np.arange(products)
    first = np.where(steps % 2, (steps + 1) // 2, -(steps // 2))
    square = (first + steps[:, None]) % products
    return np.vstack([square, square[:, ::-1]]) if products % 2 else square
