"""The frames that checks/lots.json looks at."""

from collections.abc import Collection

import polars as pl

from dagster_taste.analyses.controls import tasters_gaps
from dagster_taste.validation.design import SOURCE


def lot_frames(paired: pl.DataFrame, not_lots: Collection[str] = ()) -> dict[str, pl.DataFrame]:
    """`paired` comes from `with_controls`."""
    is_control, is_lot = pl.col("is_control"), ~pl.col("product").is_in(list(not_lots))
    if not paired["is_control"].any():
        paired = paired.clear()
    ballots = (
        paired.with_columns(
            unpaired=~is_control & is_lot & pl.col("own_control").is_null(),
            alone=is_control.all().over("panelist", "session")
            & (~is_control).any().over("session"),
        )
        .group_by(*SOURCE, "panelist", "product")
        .agg(pl.col("unpaired", "alone").any())
        .sort(*SOURCE, "panelist", "product")
    )
    lots = tasters_gaps(paired.filter(is_lot)).group_by("product")
    return {
        "lots": lots.agg(tasters=pl.col("gap").list.len().min()).sort("product"),
        "lot_ballots": ballots,
    }
