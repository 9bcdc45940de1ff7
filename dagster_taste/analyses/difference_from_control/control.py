"""Which product is the blind control."""

from collections.abc import Iterable

import polars as pl

from dagster_taste.analyses.controls import with_controls
from dagster_taste.reading.names import each, key
from .settings import DifferenceSettings

_USUAL = (
    *each("blind hidden", "control reference ref"),
    *each("control reference ref standard", "- blind"),
)


def usual_controls(products: Iterable[str]) -> list[str]:
    """The products that are named like a blind control, the likeliest first."""
    return sorted(
        (p for p in products if key(p) in _USUAL),
        key=lambda p: ("blind" not in key(p), _USUAL.index(key(p))),
    )


def is_control(scores: pl.DataFrame, settings: DifferenceSettings) -> pl.Expr:
    """For the rows that `control` names or, failing that, each sitting's likeliest usual name."""
    products = scores["product"].unique().to_list()
    if named := settings.controls(products):
        return pl.col("product").is_in(named)
    usual = usual_controls(sorted(products))
    rank = pl.col("product").replace_strict(usual, range(len(usual)), default=None)
    return (rank == rank.min().over("session")).fill_null(False)


def controls_of(scores: pl.DataFrame, settings: DifferenceSettings) -> list[str]:
    return scores.filter(is_control(scores, settings))["product"].unique().sort().to_list()


def paired_scores(rows: pl.DataFrame, settings: DifferenceSettings) -> pl.DataFrame:
    """The rows that are not excluded, as `with_controls` gives them, with `both_ways`.

    On a scale from much weaker to much stronger, a lower score is a difference too.
    """
    marked = rows.with_columns(is_control=is_control(rows, settings))
    paired = with_controls(marked.filter(pl.col("excluded").is_null()), pl.col("is_control"))
    signed = [a for a in rows["attribute"].unique() if (settings.scale_of(a) or (0,))[0] < 0]
    negative = pl.min_horizontal("score", "own_control") < 0
    return paired.with_columns(both_ways=pl.col("attribute").is_in(signed) | negative)
