"""The smallest study that is large enough."""

from collections.abc import Callable


def smallest(power: Callable[[int], float], wanted: float, least: int, most: int) -> int | None:
    """By bisection, for a power that grows with size. None if `most` falls short."""
    low, high = least - 1, least
    while power(high) < wanted:
        if high >= most:
            return None
        low, high = high, min(2 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if power(middle) >= wanted else (middle, high)
    return high
