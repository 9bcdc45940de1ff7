"""Marking the rows that [[exclude]] leaves out of fits."""

import polars as pl

from dagster_taste.ingest import cells
from dagster_taste.ingest.log import Log, quoted
from dagster_taste.settings import Exclusion
from dagster_taste.study import listed


def mark_excluded(rows: pl.DataFrame, exclusions: list[Exclusion], log: Log) -> pl.DataFrame:
    for exclusion in exclusions:
        what = listed(f"{role} {quoted(label)}" for role, label in exclusion.labels.items())
        matches = pl.all_horizontal(_has(rows, *label) for label in exclusion.labels.items())
        if count := len(rows.filter(matches)):
            log.add("excluded", "note", f"{count} rows of {what} are excluded: {exclusion.reason}")
            reason = pl.when(matches).then(pl.lit(exclusion.reason))
            rows = rows.with_columns(pl.col("excluded").fill_null(reason))
        else:
            message = (
                f"study.toml excludes {what}, but no row matches. "
                "Spell the label as the files do, in quotes."
            )
            log.add("unused_setting", "warning", message, "study.toml")
    return rows


def _has(rows: pl.DataFrame, role: str, label: str) -> pl.Expr:
    columns = ["product_a", "product_b"] if role == "product" and role not in rows else [role]
    wanted = cells.folded(pl.lit(label.strip()).str.normalize("NFC"))
    present = [cells.folded(pl.col(column)) == wanted for column in columns if column in rows]
    return pl.any_horizontal(pl.lit(False), *present)
