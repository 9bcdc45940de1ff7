"""Serving orders that balance position and carry-over."""

import numpy as np


def williams(products: int) -> np.ndarray:
    """Orders in which each product is at each position, and after each other one, equally often.

    An even number of products takes as many orders, and an odd number twice as many.
    """
    steps = np.arange(products)
    first = np.where(steps % 2, (steps + 1) // 2, -(steps // 2))
    square = (first + steps[:, None]) % products
    return np.vstack([square, square[:, ::-1]]) if products % 2 else square
