"""Pairing scores with the control's, and whether a study's controls can serve for that."""

import polars as pl

from dagster_taste.reading.log import Log, quoted
from dagster_taste.settings import ScoredSettings
from dagster_taste.study import listed

FEWEST_TASTERS = 3
# In standard errors.
_Z_LIMIT = 5
_SCORE, _GAP = pl.col("score"), pl.col("gap")


def with_controls(scores: pl.DataFrame, is_control: pl.Expr) -> pl.DataFrame:
    """All rows, with `is_control`, and with the control's mean score on that day.

    That is `own_control` for the same taster, and `panel_control` for all who tasted it. A day is a
    sitting or, in a shelf-life study, an age.
    """
    control = pl.when("is_control").then(_SCORE).mean()

    def of_the_day(*by: str) -> pl.Expr:
        return pl.coalesce(
            control.over(*by, "session", "time"),
            control.over(*by, "session"),
            pl.when(pl.col("time").is_not_null()).then(control.over(*by, "time")),
        )

    return (
        scores.sort("attribute", "product", "score", "panelist")
        .with_columns(is_control=is_control)
        .with_columns(
            own_control=of_the_day("attribute", "panelist"), panel_control=of_the_day("attribute")
        )
    )


def tasters_gaps(paired: pl.DataFrame, *by: str, control: pl.Expr | None = None) -> pl.DataFrame:
    """For each product and attribute, the list of each taster's mean `gap` from the control."""
    gap = _SCORE - (pl.col("own_control") if control is None else control)
    return (
        paired.filter(~pl.col("is_control"))
        .group_by("product", "attribute", *by, "panelist")
        .agg(gap=gap.sort().mean())
        .group_by("product", "attribute", *by)
        .agg(_GAP.drop_nulls().sort())
    )


def check_controls(
    scores: pl.DataFrame, controls: list[str], settings: ScoredSettings, log: Log
) -> None:
    product = pl.col("product")
    paired = with_controls(scores, product.is_in(controls))
    alone = paired.filter(pl.col("panel_control").is_null().all().over("product"))
    if controls and len(alone):
        log.add("control_in_other_sitting", lots=listed(alone["product"].unique().sort()))
    own = scores.filter(product.is_in(controls))
    for control in controls[:-1]:
        gaps = tasters_gaps(with_controls(own, product == control)).sort("product", "attribute")
        size, se = _GAP.list.mean().abs(), _GAP.list.std() / _GAP.list.len().sqrt()
        for row in gaps.with_columns(size=size).filter(size > _Z_LIMIT * se).to_dicts():
            other, name, gap = quoted(row["product"]), row["attribute"], row["size"]
            if gap > (settings.margin_of(name) or 0):
                log.add(
                    "unlike_controls", one=quoted(control), other=other, size=gap, attribute=name
                )
                return
