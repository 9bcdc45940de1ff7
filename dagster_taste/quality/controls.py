"""Whether a study's controls can be what its lots are compared with."""

import polars as pl

from dagster_taste.ingest.log import Log, quoted
from dagster_taste.quality.lots import gaps_from_control
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed

# In standard errors.
_CLEAR = 5


def check_controls(
    scores: pl.DataFrame, controls: list[str], settings: StudySettings, log: Log
) -> None:
    is_control, sitting = pl.col("product").is_in(controls), ("panelist", "session")
    lots = scores.select("product").unique()
    beside = scores.filter(is_control.any().over(sitting))
    if controls and len(alone := lots.join(beside, on="product", how="anti")):
        message = (
            f"No sitting has the control beside {listed(alone['product'].sort())}. The control of "
            "other sittings stands in, so a change from day to day counts as the lot's."
        )
        log.add("control_in_other_sitting", "warning", message)
    own, spread = scores.filter(is_control), scores.select(pl.max("score") - pl.min("score")).item()
    for control in controls[:-1]:
        together = own.filter((pl.col("product") == control).any().over(sitting))
        gaps = gaps_from_control(together, [control])
        for row in gaps.filter(pl.col("estimate").abs() > _CLEAR * pl.col("se")).to_dicts():
            if abs(row["estimate"]) > settings.margin_of(row["attribute"], spread):
                message = (
                    f"The controls {quoted(control)} and {quoted(row['product'])} differ by "
                    f"{abs(row['estimate']):.1f} on {row['attribute']}, so no lot can be compared "
                    "with their mean. Name one as `control`, or give each its own study."
                )
                log.add("unlike_controls", "error", message)
                return
