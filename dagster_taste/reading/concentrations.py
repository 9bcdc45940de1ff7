"""Concentrations, as the steps of a series."""

import numpy as np
import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Unreadable, quoted
from dagster_taste.settings import StudySettings

USUAL_NAMES = names.words("concentration conc")
_HINTS = (*USUAL_NAMES, *names.words("dose dosage dilution level step ppm ppb strength"))
_UNIT = r"\s*[%\p{L}][%\p{L}/ ]*$"


def amounts(texts: pl.Series) -> pl.Series:
    """The numbers, less a unit that all share. With several units, those cells are null."""
    numbers = texts.to_frame("text").select(cells.number(pl.col("text"))).to_series()
    units = texts.str.extract(_UNIT, 0).str.strip_chars().str.to_lowercase()
    if units.drop_nulls().n_unique() != 1:
        return numbers
    return (
        texts.to_frame("text")
        .select(cells.number(pl.col("text").str.replace(_UNIT, "")))
        .to_series()
    )


def refuse_series(entries: Entries, settings: StudySettings) -> None:
    """Stops where a column that is not read is named like a dose, or rises by a fixed factor."""
    for key, column in entries.others.items():
        steps = amounts(entries.rows[key]).drop_nulls().unique().sort().to_numpy()
        if column.ignored or not 2 <= len(steps) <= len(entries.rows) / 2:
            continue
        factors = np.diff(np.log(steps[steps > 0]))
        geometric = len(factors) > 2 and np.ptp(factors) < 0.15 and factors.min() > 0.3
        if geometric or names.key(column.header).startswith(_HINTS):
            threshold = {"kind": "threshold", "columns": {"concentration": column.header}}
            raise Unreadable(
                "ambiguous_column.series",
                ("To find each person's threshold", threshold),
                ("To test each against one reference", {"columns": {"product_b": column.header}}),
                ("If it is none", {"ignore": [*settings.ignore, column.header]}),
                header=quoted(column.header),
            )
