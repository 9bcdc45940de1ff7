"""A study's tables as a workbook."""

import datetime
import math
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from dagster_taste.tables.declaration import Table

_EXPORTER = "taste export"
_ROWS_PER_SHEET = 1_048_575


def workbook(
    study: str, tables: Mapping[str, pl.DataFrame], declared: Mapping[str, Table]
) -> bytes:
    """A sheet for each table that has rows, and a last one that explains their columns."""
    filled = {name: frame for name, frame in tables.items() if not frame.is_empty()}
    about = pl.DataFrame(
        [
            (name, column, description)
            for name in filled
            for column, description in [
                (None, declared[name].description),
                *((column.name, column.description) for column in declared[name].columns),
            ]
        ],
        schema=["table", "column", "description"],
        orient="row",
    )
    named = {name: f.select(pl.lit(study).alias("study"), pl.all()) for name, f in filled.items()}
    return xlsx(named | {"about": about}, _EXPORTER)


def is_export(path: Path) -> bool:
    """A spreadsheet program that saves a workbook puts its own user's name here."""
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as book:
        return f"<cp:lastModifiedBy>{_EXPORTER}<".encode() in book.read("docProps/core.xml")
    return False


def xlsx(sheets: Mapping[str, pl.DataFrame], author: str = "") -> bytes:
    buffer = BytesIO()
    # Writing row by row would spill personal data into temporary files.
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"author": author})
        for name, frame in sheets.items():
            for part, rows in enumerate(frame.iter_slices(_ROWS_PER_SHEET), 1):
                _add_sheet(book, name if part == 1 else f"{name} {part}", rows)
    return buffer.getvalue()


def _add_sheet(book: Any, name: str, frame: pl.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for index, column in enumerate(frame):
        texts = column.drop_nulls() if column.dtype == pl.String else ()
        width = max(len(column.name) + 3, 18 if column.dtype == pl.Datetime else 11)
        sheet.set_column(index, index, min(max(width, max(map(len, texts), default=0) + 1), 80))
        shown = "yyyy-mm-dd hh:mm" if column.dtype == pl.Datetime else "yyyy-mm-dd"
        _write_column(sheet, index, [column.name, *column], book.add_format({"num_format": shown}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)


def _write_column(sheet: Any, column: int, values: Sequence[Any], date_format: Any) -> None:
    """By type, since the general `write` would turn users' text into formulas and links."""
    for row, value in enumerate(values):
        match value:
            case str() if value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would pass this on as its own markup, unescaped.
                sheet.write_rich_string(row, column, value[0], value[1], value[2:])
            case str():
                sheet.write_string(row, column, value)
            case bool():
                sheet.write_boolean(row, column, value)
            case datetime.date():
                sheet.write_datetime(row, column, value, date_format)
            case int() | float() if math.isfinite(value):
                sheet.write_number(row, column, value)
            case float():
                sheet.write_string(row, column, "infinity")
