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
        raise Unreadable("too_large.bytes", file=file.name, limit=MAX_BYTES // 10**6)


def refuse_columns(file: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable("too_large.columns", file=file.name, limit=MAX_COLUMNS)


def refuse_extent(file: Path, rows: int, columns: int, besides: int = 0) -> None:
    if rows * columns + besides > MAX_SHEET_CELLS:
        raise Unreadable("too_large.sheet", file=file.name, rows=rows, columns=columns)


def refuse_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable("too_large.layout", limit=MAX_CELLS)


def refuse_files(count: int) -> None:
    if count > MAX_FILES:
        raise Unreadable("too_large.files", count=count, limit=MAX_FILES)


def refuse_attributes(columns: pl.DataFrame) -> None:
    """Given the columns that may be attributes. A few rows show which of them hold numbers."""
    if columns.width > MAX_ATTRIBUTES:
        cell = cells.number(pl.col("value")).is_not_null()
        scored = columns.head(20).unpivot().filter(cell)["variable"].n_unique()
        if scored > MAX_ATTRIBUTES:
            raise Unreadable("too_large.attributes", count=scored, limit=MAX_ATTRIBUTES)


def refuse_scores(scores: int, attributes: int) -> None:
    if scores > MAX_SCORES or attributes > MAX_ATTRIBUTES:
        both = f"{MAX_SCORES:,} and {MAX_ATTRIBUTES}"
        raise Unreadable("too_large.study", scores=scores, attributes=attributes, limits=both)


class SizeTracker:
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
            raise Unreadable(
                "too_large.cells", file=file.name, cells=MAX_CELLS, text=MAX_TEXT // 10**6
            )

    def count_scores(self, file: Path, batch: pl.DataFrame, columns: list[str]) -> None:
        self._text += int(batch.estimated_size())
        if present := [column for column in columns if column in batch]:
            self._scores += sum(batch.select(cells.number(pl.col(present)).count()).row(0))
        if self._scores > MAX_SCORES:
            raise Unreadable("too_large.scores", file=file.name, limit=MAX_SCORES)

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
