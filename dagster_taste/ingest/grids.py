"""A file of any supported format as grids of text, one per sheet."""

import csv
import datetime
import io
import itertools
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import clevercsv
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from dagster_taste.ingest.log import Log, Unreadable
from dagster_taste.study_files import TEXT_SUFFIXES, WORKBOOK_SUFFIXES

MAX_BYTES = 100_000_000
MAX_COLUMNS = 2_000
_BATCH_ROWS = 20_000
_DIALECT_SAMPLE = 8_000

CELLS = pl.exclude("source_row", "width")


@dataclass(frozen=True)
class Grid:
    """`cells` has `source_row`, `width` and columns c0, c1…, for the rows that are not empty."""

    file: Path
    sheet: str | None
    cells: pl.DataFrame

    @property
    def source(self) -> str:
        return self.file.name if self.sheet is None else f"{self.file.name} [{self.sheet}]"


def read_grids(file: Path, encoding: str | None, log: Log) -> list[Grid]:
    suffix = file.suffix.lower()
    try:
        _refuse_large(file, file.stat().st_size)
        if suffix in TEXT_SUFFIXES:
            return [Grid(file, None, _cells(file, _records(file, _text(file, encoding))))]
        if suffix in WORKBOOK_SUFFIXES:
            return list(_sheets(file, log))
        table = pl.read_parquet(file, glob=False)
        rows = ([_as_text(value) for value in row] for row in table.iter_rows())
        return [Grid(file, None, _cells(file, itertools.chain([table.columns], rows)))]
    except (OSError, CalamineError, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        message = (
            f"{file.name} cannot be opened as a {suffix} file ({error}). "
            "Save it again, without a password, as CSV or XLSX."
        )
        raise Unreadable("unreadable_file", message, file.name) from error


def _refuse_large(file: Path, size: int) -> None:
    if size > MAX_BYTES:
        message = f"{file.name} holds more than {MAX_BYTES // 10**6} MB. Split it by session."
        raise Unreadable("too_large", message, file.name)


def _text(file: Path, encoding: str | None) -> str:
    # Given a free choice of code pages, the library garbles Western names.
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(file.read_bytes(), cp_isolation=allowed).best()
    if match is None:
        message = (
            f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it "
            'as CSV UTF-8, or name its code page in study.toml, as in encoding = "cp1251".'
        )
        raise Unreadable("unknown_encoding", message, file.name)
    return str(match)


def _records(file: Path, text: str) -> Iterator[list[str]]:
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        message = f"{file.name}, row {row} holds a NUL byte, so it may be damaged. Export it again."
        raise Unreadable("unreadable_file", message, file.name, row)
    sample = "\n".join(text[:_DIALECT_SAMPLE].splitlines())
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample else None
    delimiter = (dialect and dialect.delimiter) or ","
    # Strict, so that a quote left open is an error and does not swallow the rows after it.
    records = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    row = 1
    try:
        for record in records:
            yield record
            row += 1
    except csv.Error as error:
        message = (
            f"{file.name}, row {row} cannot be split into cells ({error}). "
            "Look there for a stray or unclosed quotation mark."
        )
        raise Unreadable("broken_quotes", message, file.name, row) from error


def _sheets(file: Path, log: Log) -> Iterator[Grid]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            _refuse_large(file, sum(member.file_size for member in archive.infolist()))
    has_merges = file.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(file) as workbook:
        for about in workbook.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            if about.visible != SheetVisibleEnum.Visible:
                message = f"{file.name} [{about.name}] is hidden. Unhide it to have it read."
                log.add("hidden_sheet", "note", message, file.name)
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=has_merges)
            yield Grid(file, about.name, _cells(file, _sheet_rows(sheet, has_merges)))


def _sheet_rows(sheet: CalamineSheet, has_merges: bool) -> list[list[str]]:
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_as_text(value) for value in row] for row in values]
    # A label merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows


def _as_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it: panelist 7, not 7.0."""
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"
        case CellError():
            return value.value
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)


def _cells(file: Path, records: Iterable[Sequence[str]]) -> pl.DataFrame:
    batches = [pl.DataFrame(schema={"width": pl.Int64, "c0": pl.String})]
    records = iter(records)
    while batch := list(itertools.islice(records, _BATCH_ROWS)):
        widths = pl.Series("width", map(len, batch), pl.Int64)
        if max(map(len, batch)) > MAX_COLUMNS:
            message = f"{file.name} has over {MAX_COLUMNS} columns. Remove those not needed."
            raise Unreadable("too_large", message, file.name)
        columns = enumerate(itertools.zip_longest(*batch))
        batches.append(
            pl.DataFrame([widths, *(pl.Series(f"c{i}", c, pl.String) for i, c in columns)])
        )
    tidy = CELLS.str.normalize("NFC").str.replace_all("[\u200b\ufeff\x1a]", "").str.strip_chars()
    return (
        pl.concat(batches, how="diagonal")
        .with_columns(tidy.replace("", None))
        .with_row_index("source_row", offset=1)
        .filter(pl.any_horizontal(CELLS.is_not_null()))
    )
