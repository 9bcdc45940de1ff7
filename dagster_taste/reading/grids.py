"""A file of any supported format as grids of text, one per sheet."""

import codecs
import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import ParseError

import clevercsv
import polars as pl
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CellError

from dagster_taste.reading import limits, workbooks
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.reading.study_files import TEXT_SUFFIXES, WORKBOOK_SUFFIXES
from dagster_taste.settings import StudySettings
from dagster_taste.text.addresses import without_domains

_BATCH_CELLS = 200_000
_DIALECT_SAMPLE = 8_000
_LONGEST_LINE = 2_000_000
_DAMAGE = (OSError, CalamineError, ParseError, zipfile.BadZipFile, zlib.error)

CELLS = pl.exclude("source_row", "width")


@dataclass(frozen=True)
class Grid:
    """`cells` has `source_row`, `width` and columns c0, c1…, for the rows that are not empty."""

    place: PurePosixPath
    """Its file's path within the study."""
    sheet: str | None
    cells: pl.DataFrame
    delimiter: str | None = None
    hidden: str = ""
    """In words, the rows and columns that its sheet hides."""

    @property
    def file(self) -> str:
        return shown_name(self.place)

    @property
    def source(self) -> str:
        return self.file if self.sheet is None else f"{self.file} [{without_domains(self.sheet)}]"


def shown_name(place: PurePosixPath) -> str:
    return without_domains(str(place.with_suffix(""))) + place.suffix


def read_grids(
    file: Path, place: PurePosixPath, settings: StudySettings, meter: limits.SizeTracker, log: Log
) -> list[Grid]:
    suffix, name = file.suffix.lower(), shown_name(place)
    try:
        limits.refuse_bytes(file, file.stat().st_size)
        if suffix in TEXT_SUFFIXES:
            text = _utf8(file, name, settings.encoding, log)
            delimiter = _delimiter(text)
            records = _records(name, text, delimiter, settings.layout.quotes)
            return [Grid(place, None, _cells(file, records, meter), delimiter)]
        if suffix in WORKBOOK_SUFFIXES:
            return [
                Grid(place, title, _cells(file, map(_as_texts, rows), meter), hidden=hidden)
                for title, rows, hidden in workbooks.sheets(file, name, settings.layout.sheets, log)
            ]
        return [Grid(place, None, _cells(file, _parquet_records(file), meter))]
    except (*_DAMAGE, pl.exceptions.PolarsError) as error:
        raise Unreadable(
            "unreadable_file.damaged", file=name, suffix=suffix, error=error
        ) from error


def _utf8(file: Path, name: str, encoding: str | None, log: Log) -> bytes:
    raw, page = file.read_bytes(), encoding or "cp1252"
    if len(raw) <= len(codecs.BOM_UTF8):
        return b""
    # Without its byte order mark, UTF-16 can pass for UTF-8.
    known = [page] if page.startswith(("utf-16", "utf-32")) else []
    decoded = UnicodeDammit(raw, known, user_encodings=["utf-8", page])
    taken = decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters or not taken.startswith(("utf", page)):
        raise Unreadable("unknown_encoding", file=name, encoding=encoding or "Windows-1252")
    text = decoded.unicode_markup or ""
    if taken == page and not encoding and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        log.add("code_page", file=name, word=quoted(word[0]))
    return text.encode()


def _delimiter(text: bytes) -> str:
    sample = "\n".join(
        text[:_DIALECT_SAMPLE].replace(b"\0", b"").decode(errors="ignore").splitlines()
    )
    # As R prints a table. A lone column of words has no numbers between its spaces.
    if len(re.findall(r"(?m)\S +-?[\d.]+ +-?[\d.]+ *$", sample)) > 2 and not {*",;\t|"} & {*sample}:
        return " "
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample else None
    return (dialect and dialect.delimiter) or ","


def _records(name: str, text: bytes, delimiter: str, quotes: bool) -> Iterator[list[str]]:
    if b"\0" in text:
        row = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise Unreadable("unreadable_file.nul_byte", file=name, row=row)
    # Strict, so that a quote left open is an error and does not swallow the rows after it.
    records = csv.reader(
        _lines(name, text),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    row = 1
    try:
        for record in records:
            yield record
            row += 1
    except csv.Error as error:
        option = ("To read such marks as plain text", {"layout": {"quotes": False}})
        raise Unreadable("broken_quotes", option, file=name, row=row, error=error) from error


def _lines(name: str, text: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise Unreadable("too_large.line", file=name)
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


def _cells(file: Path, records: Iterable[Sequence[str]], meter: limits.SizeTracker) -> pl.DataFrame:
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
