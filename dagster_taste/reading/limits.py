"""How large a study may be. Files are measured as they are read, so that refusal comes early."""

from pathlib import Path

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.log import Unreadable
from dagster_taste.reading.patterns import slots
from dagster_taste.reading.roles import Roles
from dagster_taste.settings import StudySettings
from dagster_taste.text.spelling import matches

MAX_BYTES = 100_000_000
MAX_SCORES = 2_000_000
MAX_ATTRIBUTES = 500
MAX_COLUMNS = 2_000
MAX_FILES = 2_000
# These two bound the memory that labels, comments and empty cells take.
MAX_CELLS = 25_000_000
MAX_TEXT = 300_000_000
# A sheet is loaded whole, as a rectangle from A1 to its last filled row and column.
MAX_SHEET_CELLS = 10_000_000
HEADER_SEARCH_ROWS = 500


def refuse_bytes(file: Path, size: int) -> None:
    if size > MAX_BYTES:
        message = f"{file.name} holds more than {MAX_BYTES // 10**6} MB. Split it by session."
        raise Unreadable("too_large", message, file.name)


def refuse_columns(file: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        message = f"{file.name} has over {MAX_COLUMNS} columns. Remove those not needed."
        raise Unreadable("too_large", message, file.name)


def refuse_extent(file: Path, rows: int, columns: int, besides: int = 0) -> None:
    if rows * columns + besides > MAX_SHEET_CELLS:
        message = (
            f"A sheet of {file.name} reaches to row {rows:,} and column {columns:,}. Delete any "
            "stray cell far from the table (Ctrl+End finds it), or split the sheet."
        )
        raise Unreadable("too_large", message, file.name)


def refuse_cells(count: int) -> None:
    if count > MAX_CELLS:
        message = (
            f"Laid out with a row for each serving, a table has over {MAX_CELLS:,} cells. Remove "
            "the columns that are not needed, or split it into smaller studies."
        )
        raise Unreadable("too_large", message)


def refuse_files(count: int) -> None:
    if count > MAX_FILES:
        message = f"The folder holds {count:,} data files; the limit is {MAX_FILES:,} a study."
        raise Unreadable("too_large", message)


def refuse_attributes(columns: pl.DataFrame) -> None:
    """Given the columns that may be attributes. A few rows show which of them hold numbers."""
    if columns.width > MAX_ATTRIBUTES:
        cell = cells.number(pl.col("value")).is_not_null()
        scored = columns.head(20).unpivot().filter(cell)["variable"].n_unique()
        if scored > MAX_ATTRIBUTES:
            message = (
                f"The study has {scored} attributes; the limit is {MAX_ATTRIBUTES}. Split it into "
                "smaller studies, or list some under ignore."
            )
            raise Unreadable("too_large", message)


def refuse_scores(scores: int, attributes: int) -> None:
    if scores > MAX_SCORES or attributes > MAX_ATTRIBUTES:
        message = (
            f"The study has {scores:,} scores of {attributes} attributes; the limits are "
            f"{MAX_SCORES:,} and {MAX_ATTRIBUTES}. Split it into smaller studies."
        )
        raise Unreadable("too_large", message)


class Meter:
    """What a study's files have held so far."""

    def __init__(self, roles: Roles, settings: StudySettings) -> None:
        self._roles, self._ignore = roles, settings.ignore
        self._laid_out = {
            *slots(settings.layout.headers),
            *slots(settings.layout.paths),
            *roles.given,
        }
        self._cells = self._text = self._scores = 0

    def count_cells(self, file: Path, count: int) -> None:
        self._cells += count
        if self._cells > MAX_CELLS or self._text > MAX_TEXT:
            message = (
                f"With {file.name}, the study has over {MAX_CELLS:,} cells or "
                f"{MAX_TEXT // 10**6} MB of text. Remove the columns that are not needed, or "
                "split it into smaller studies."
            )
            raise Unreadable("too_large", message, file.name)

    def count_scores(self, file: Path, batch: pl.DataFrame, columns: list[str]) -> None:
        self._text += int(batch.estimated_size())
        if present := [column for column in columns if column in batch]:
            self._scores += sum(batch.select(cells.number(pl.col(present)).count()).row(0))
        if self._scores > MAX_SCORES:
            message = (
                f"With {file.name}, the study has over {MAX_SCORES:,} scores. Split it into "
                "smaller studies, or list columns that are not attributes under ignore."
            )
            raise Unreadable("too_large", message, file.name)

    def score_columns(self, top: pl.DataFrame) -> list[str]:
        """The columns that may hold a profile's scores, going by the first rows of a grid."""
        for row in top.head(HEADER_SEARCH_ROWS).iter_rows(named=True):
            headers = {column: text for column, text in row.items() if text}
            if not (self._laid_out or any(map(self._roles.knows, headers.values()))):
                continue
            offered = self._roles.offered(headers)
            if {"attribute", "score"} <= set(offered):
                return offered["score"]
            if {"panelist", "product"} <= {*offered, *self._laid_out}:
                found = [column for column, text in headers.items() if self._may_be_scored(text)]
                if found and 2 * len(headers) > len(row):
                    return found
        return []

    def _may_be_scored(self, header: str) -> bool:
        name = names.without_question(header)
        ignored = matches(self._ignore, [header, name])
        return not (ignored or self._roles.knows(header) or names.is_bookkeeping(name))
