"""Concentrations, as the steps of a series."""

import polars as pl

from dagster_taste.reading import cells, names

USUAL_NAMES = names.words("concentration conc")
HINTS = (*USUAL_NAMES, *names.words("dose dosage dilution level step ppm ppb strength"))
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
