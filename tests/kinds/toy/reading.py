import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.contents import Claim
from dagster_taste.reading.entries import RowFormat
from dagster_taste.tables.records import SCORES


def claim(contents):
    return Claim.CLEAR if "bubbles" in contents.offered else Claim.NONE


def row_format(contents):
    return RowFormat(("product", "bubbles"), (), _tidy)


def _tidy(entries, settings, log):
    return SCORES.frame(entries.rows.with_columns(score=cells.number(pl.col("bubbles"))))
