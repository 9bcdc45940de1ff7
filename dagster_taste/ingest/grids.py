"""A file of any supported format as grids of text, one per sheet."""

import csv
import datetime
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from xml.etree.ElementTree import ParseError

import charset_normalizer
import clevercsv
import polars as pl
from python_calamine import CalamineError, CellError

from dagster_taste.ingest import limits, workbooks
from dagster_taste.ingest.log import Log, Unreadable
from dagster_taste.study_files import TEXT_SUFFIXES, WORKBOOK_SUFFIXES

_BATCH_CELLS = 200_000
_DIALECT_SAMPLE = 8_000
_LONGEST_LINE = 2_000_000
_DAMAGE = (OSError, CalamineError, ParseError, zipfile.BadZipFile, zlib.error)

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


def read_grids(file: Path, encoding: str | None, meter: limits.Meter, log: Log) -> list[Grid]:
    suffix = file.suffix.lower()
    try:
        limits.refuse_bytes(file, file.stat().st_size)
        if suffix in TEXT_SUFFIXES:
            return [Grid(file, None, _cells(file, _records(file, _utf8(file, encoding)), meter))]
        if suffix in WORKBOOK_SUFFIXES:
            return [
                Grid(file, name, _cells(file, map(_as_texts, rows), meter))
                for name, rows in workbooks.sheets(file, log)
            ]
        return [Grid(file, None, _cells(file, _parquet_records(file), meter))]
    except (*_DAMAGE, pl.exceptions.PolarsError) as error:
        message = (
            f"{file.name} cannot be opened as a {suffix} file ({error}). "
            "Save it again, without a password, as CSV or XLSX."
        )
        raise Unreadable("unreadable_file", message, file.name) from error


def _utf8(file: Path, encoding: str | None) -> bytes:
    # Given a free choice of code pages, the library garbles Western names.
    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(file.read_bytes(), cp_isolation=allowed).best()
    if match is None:
        message = (
            f"{file.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it "
            'as CSV UTF-8, or name its code page in study.toml, as in encoding = "cp1251".'
        )
        raise Unreadable("unknown_encoding", message, file.name)
    return str(match).encode()


def _records(file: Path, text: bytes) -> Iterator[list[str]]:
    if b"\0" in text:
        row = text.count(b"\n", 0, text.index(b"\0")) + 1
        message = f"{file.name}, row {row} holds a NUL byte, so it may be damaged. Export it again."
        raise Unreadable("unreadable_file", message, file.name, row)
    sample = "\n".join(text[:_DIALECT_SAMPLE].decode(errors="ignore").splitlines())
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample else None
    delimiter = (dialect and dialect.delimiter) or ","
    # Strict, so that a quote left open is an error and does not swallow the rows after it.
    records = csv.reader(
        _lines(file, text), delimiter=delimiter, skipinitialspace=True, strict=True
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


def _lines(file: Path, text: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            message = f"{file.name} has a line too long to be a row. Export it again."
            raise Unreadable("too_large", message, file.name)
        yield line


def _parquet_records(file: Path) -> Iterator[list[str]]:
    # Only Arrow tells the unpacked size, and it is slow to import.
    import pyarrow  # type: ignore[import-untyped]
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(file) as table:
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            limits.refuse_bytes(file, sum(group.total_byte_size for group in groups))
            yield table.schema_arrow.names
            for batch in table.iter_batches(batch_size=2_000):
                # Widened to 64 bits, a score of 5.2 would read 5.19999980926514.
                exact = pl.col(pl.Float32).cast(pl.String).cast(pl.Float64)
                yield from map(_as_texts, pl.DataFrame(batch).with_columns(exact).iter_rows())
    except pyarrow.ArrowException as error:
        raise OSError(error) from error


def _as_texts(row: Iterable[object]) -> list[str]:
    return list(map(_as_text, row))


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


def _cells(file: Path, records: Iterable[Sequence[str]], meter: limits.Meter) -> pl.DataFrame:
    tidy = CELLS.str.normalize("NFC").str.replace_all("[\u200b\ufeff\x1a]", "").str.strip_chars()
    frames = [pl.DataFrame(schema={"source_row": pl.UInt32, "width": pl.Int64, "c0": pl.String})]
    scored: list[str] = []
    height, width = 0, 1
    for batch in _batches(file, records):
        # Every row is padded to the widest, those of earlier batches too.
        before, width = height * width, max(width, *map(len, batch))
        meter.count_cells(file, (height + len(batch)) * width - before)
        columns = enumerate(zip_longest(*batch))
        texts = [pl.Series(f"c{i}", column, pl.String) for i, column in columns]
        if texts:
            frame = (
                pl.DataFrame([pl.Series("width", map(len, batch), pl.Int64), *texts])
                .with_columns(tidy.replace("", None))
                .with_row_index("source_row", offset=height + 1)
                .filter(pl.any_horizontal(CELLS.is_not_null()))
            )
            if len(frames) == 1:
                scored = meter.score_columns(frame.select(CELLS))
            meter.count_scores(file, frame, scored)
            frames.append(frame)
        height += len(batch)
    return pl.concat(frames, how="diagonal")


def _batches(file: Path, records: Iterable[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    batch: list[Sequence[str]] = []
    width = 1
    for record in records:
        batch.append(record)
        if len(record) > width:
            width = len(record)
            limits.refuse_columns(file, width)
        if len(batch) * width >= _BATCH_CELLS:
            yield batch
            batch = []
    if batch:
        yield batch
