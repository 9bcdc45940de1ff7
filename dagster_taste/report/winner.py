"""Which product wins, in the same words wherever people say what they like."""

import polars as pl

from dagster_taste.study import listed


def rivals_of(order: list[str], pairs: pl.DataFrame) -> list[str]:
    """The products, from the best down, that the first is not shown to beat."""
    apart = set(pairs.filter(verdict="different").select("product_a", "product_b").rows())
    return [other for other in order[1:] if not {(order[0], other), (other, order[0])} & apart]


def winner(order: list[str], pairs: pl.DataFrame, wins: str) -> str:
    if rivals := rivals_of(order, pairs):
        return f"No clear winner: {order[0]} leads, but {listed(rivals)} may be liked as much."
    return f"{order[0]} {wins}."
