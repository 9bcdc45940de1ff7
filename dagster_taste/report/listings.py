"""A page's table, from rows and a description of each column."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import polars as pl

from dagster_taste.report.cells import number, ranged
from dagster_taste.report.page import Cell, Listing, Tone

Row = Mapping[str, Any]
Form = str | Callable[[Any], str | Cell]
"""A format, or a function that shows a value."""
Columns = Mapping[str, str | tuple[str, Form] | Callable[[Any], str | Cell]]
"""Under each heading a column's name, a name with its form, or a function of the row."""


def listing(
    title: str,
    caption: str,
    rows: pl.DataFrame | Iterable[Row],
    columns: Columns,
    folded: bool = False,
    searched: bool = False,
) -> Listing:
    """Floats have two decimals unless a form is given. A column with nothing in it is left out."""
    rows = rows.to_dicts() if isinstance(rows, pl.DataFrame) else list(rows)
    cells = {heading: [_cell(row, column) for row in rows] for heading, column in columns.items()}
    filled = {heading: own for heading, own in cells.items() if not all(map(_is_empty, own))}
    body = list(zip(*filled.values(), strict=True))
    return Listing(title, caption, list(filled), body, folded, searched)


def interval(name: str = "estimate", form: str = ".2f") -> Callable[[Row], str]:
    return partial(ranged, name=name, form=form)


def toned(name: str, tones: Mapping[str, Tone]) -> tuple[str, Form]:
    return name, lambda verdict: Cell(verdict or "", tones.get(verdict, "plain"))


def _cell(row: Row, column: Any) -> str | Cell:
    if callable(column):
        return column(row)
    name, form = (column, "") if isinstance(column, str) else column
    value = row[name]
    if callable(form):
        return form(value)
    if isinstance(value, float):
        return number(value, form or ".2f")
    return "–" if value is None else format(value, form)


def _is_empty(cell: str | Cell) -> bool:
    return (cell if isinstance(cell, str) else cell.text) in ("", "–")
