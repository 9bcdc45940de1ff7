"""Parts of the headlines that reports and summaries open with."""

from collections.abc import Sequence

import polars as pl

from dagster_taste.report.page import Headline
from dagster_taste.study import counted


def clipped(lines: Sequence[str], most: int, where: str | None = None) -> list[str]:
    """The first lines, and how many more there are."""
    rest = f"… and {len(lines) - most} more{f', in {where}' if where else ''}."
    return [*lines[:most], rest] if len(lines) > most + 1 else [*lines]


def product_headline(
    differences: pl.DataFrame, headline: str, details: Sequence[str], notes: Sequence[str] = ()
) -> Headline:
    """Which products differ, with a note on whether that rests on one panelist."""
    decided = differences.filter(pl.col("verdict") != "inconclusive").drop_nulls("survives")
    if fragile := decided.filter(~pl.col("survives")).height:
        notes = [
            *notes,
            f"{fragile} of {counted(decided.height, 'verdict')} of different or similar would "
            "change without one of the panelists; the report's table of comparisons says who.",
        ]
    elif decided.height:
        notes = [*notes, "No verdict of different or similar rests on any one panelist."]
    question = "Which products differ?"
    return Headline(question, headline, "plain", details, notes, "Products", "product_differences")
