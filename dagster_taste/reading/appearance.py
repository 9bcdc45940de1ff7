"""What a workbook shows and Calamine does not give: formats, hidden cells, empty formulas.

Zipped workbooks are also measured here, since Calamine aborts when memory runs out.
"""

import functools
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from xlsxwriter.utility import xl_col_to_name

from dagster_taste.reading import limits

Place = tuple[int, int]

NOT_CALCULATED = "#NOT CALCULATED"
_ZEROS = re.compile(r"""((?:"[^\W\d_][^"]*"|\\[^\W\d_])*)(0+)""")

# A cell that is only formatted closes its own tag, and takes no room.
_CELL = rb"""<(?:\w+:)?c\s(?=[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9}))"""
_FILLED = re.compile(_CELL + rb"[^<>]*(?<!/)>")
_FORMULA = re.compile(
    _CELL + rb"([^<>]*)>\s*<(?:\w+:)?f\b(?:[^<>]*/>|[^<>]*>[^<>]*<[^<>]*>)"
    rb"\s*(<(?:\w+:)?v\s*/?>)?([^<]*)"
)
_ROW_OR_CELL = re.compile(rb"<(?:\w+:)?(row|c)(?=[\s/>])([^<>]*)>")
_UNADDRESSED = re.compile(rb"<(?:\w+:)?(?:row|c)(?=[\s/>])(?![^<>]*\br=)")
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)\s(?=[^<>]*\bhidden=["'](?:1|true))([^<>]*)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Appearance:
    """Of one sheet. Rows and columns count from 0."""

    formats: Iterable[tuple[Place, str]] = ()
    """The number formats that change what a cell means, or NOT_CALCULATED."""
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    merges: list[tuple[Place, Place]] | None = None
    """Only where Calamine does not give them."""


def appearances(file: Path) -> dict[str, Appearance]:
    """By the sheet's name."""
    # Not `is_zipfile`, which finds the theme that Excel keeps as a zip within an .xls.
    with file.open("rb") as stream:
        if stream.read(2) != b"PK":
            return _xls(file)
    with zipfile.ZipFile(file) as archive:
        limits.refuse_bytes(file, sum(member.file_size for member in archive.infolist()))
        if "content.xml" not in archive.namelist():
            return _xlsx(file, archive)
        with archive.open("content.xml") as content:
            return _ods(file, content)


@functools.cache
def reader(code: str) -> Callable[[float], object] | None:
    """How a number format reads, if it shows 0.52 as 52% or 1 as 001 or P01. Digits are kept."""
    code = code.split(";")[0]
    # A sign that is quoted, escaped, or only there for its width does not multiply.
    if "%" in re.sub(r'"[^"]*"|\[[^]]*]|[\\_*].', "", code):
        return lambda value: 100 * value
    if (padded := _ZEROS.fullmatch(code)) and code != "0":
        prefix, digits = re.sub(r'["\\]', "", padded[1]), len(padded[2])
        return lambda value: f"{prefix}{value:0{digits}.0f}" if value % 1 == 0 else value
    return None


def _xlsx(file: Path, archive: zipfile.ZipFile) -> dict[str, Appearance]:
    def part(name: str) -> ElementTree.Element:
        return ElementTree.fromstring(archive.read(name) if name in members else "<none/>")

    members, sheets = set(archive.namelist()), {}
    for name in members:
        if "worksheets/" in name and name.endswith(".xml"):
            sheets[name.rpartition("/")[2]] = xml = _addressed(archive.read(name))
            limits.refuse_extent(file, *_xlsx_extent(xml))
    book, styles = part("xl/workbook.xml"), part("xl/styles.xml")
    codes = {"9": "0%", "10": "0.00%"} | {
        each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")
    }
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/*"))
    special = {b"%d" % style: code for style, code in enumerate(used) if reader(code)}
    targets = {
        each.get("Id"): each.get("Target", "") for each in part("xl/_rels/workbook.xml.rels")
    }
    unopened = book.find("{*}calcPr[@fullCalcOnLoad]") is not None
    found = {}
    for sheet in book.iterfind("{*}sheets/*"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        xml = sheets.get(targets.get(link, "").rpartition("/")[2], b"")
        found[sheet.get("name", "")] = look = Appearance(_xlsx_formats(xml, special, unopened))
        for tag, attributes in _HIDDEN.findall(xml) if b"hidden=" in xml else ():
            ends = list(map(int, re.findall(rb"""\b(?:r|min|max)=["'](\d+)""", attributes)))
            hidden = look.hidden_rows if tag == b"row" else look.hidden_columns
            hidden.append(range(min(ends, default=1) - 1, max(ends, default=0)))
    return found


def _addressed(xml: bytes) -> bytes:
    """With an address on every row and cell. One without it follows the one before."""
    if not _UNADDRESSED.search(xml):
        return xml
    row = column = 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        given = re.search(rb"""\br=["']([A-Z]{0,3})(\d{1,9})""", tag[2])
        if tag[1] == b"row":
            row, column = int(given[2]) if given else row + 1, 0
            return b'<row r="%d"%b>' % (row, tag[2])
        column = _column(given[1]) if given else column + 1
        return b'<c r="%b%d"%b>' % (xl_col_to_name(column - 1).encode(), row, tag[2])

    return _ROW_OR_CELL.sub(placed, xml)


def _xlsx_formats(
    xml: bytes, special: dict[bytes, str], unopened: bool
) -> Iterator[tuple[Place, str]]:
    def place(cell: re.Match[bytes]) -> Place:
        return int(cell[2]) - 1, _column(cell[1]) - 1

    if special:
        for cell in re.finditer(_CELL + rb"""[^<>]*?\bs=["'](%b)["']""" % b"|".join(special), xml):
            yield place(cell), special[cell[3]]
    if re.search(rb"[<:]f[\s>]", xml):
        # Some programs store 0 for every formula, and ask the spreadsheet to calculate them.
        zeros = unopened and all(cell[5] in (b"0", b"") for cell in _FORMULA.finditer(xml))
        for cell in _FORMULA.finditer(xml):
            empty_text = cell[4] and re.search(rb"""\bt=["']str""", cell[3])
            if not empty_text and (zeros or not cell[5].strip()):
                yield place(cell), NOT_CALCULATED


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    rows, columns = 0, set()
    for cell in _FILLED.finditer(xml):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    return rows, max(map(_column, columns), default=0)


@functools.cache
def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(letters)))


def _xls(file: Path) -> dict[str, Appearance]:
    import xlrd

    try:
        book = xlrd.open_workbook(file, formatting_info=True, logfile=io.StringIO())
    # It raises whatever its parser runs into.
    except Exception as error:
        raise OSError(error) from error
    codes = [
        getattr(book.format_map.get(xf.format_key), "format_str", "") or "" for xf in book.xf_list
    ]
    return {
        sheet.name: Appearance(
            [
                ((row, column), code)
                for row in range(sheet.nrows)
                for column in range(sheet.ncols)
                if reader(code := codes[sheet.cell_xf_index(row, column)])
            ],
            [range(n, n + 1) for n, row in sheet.rowinfo_map.items() if row.hidden],
            [range(n, n + 1) for n, column in sheet.colinfo_map.items() if column.hidden],
        )
        for sheet in book.sheets()
    }


def _ods(file: Path, content: IO[bytes]) -> dict[str, Appearance]:
    found: dict[str, Appearance] = {}
    look, merges, areas, in_row = Appearance(), [], [], defaultdict(list)  # type: ignore[var-annotated]
    row = column = declared = height = width = earlier = 0
    filled = False
    for event, element in ElementTree.iterparse(content, ("start", "end")):
        tag = element.tag.removeprefix(_TABLE)
        hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
        if event == "start":
            if tag == "table":
                earlier += height * width
                row, declared, height, width, merges, areas = 0, 0, 0, 0, [], []
                found[element.get(f"{_TABLE}name", "")] = look = Appearance(
                    _spread(areas), merges=merges
                )
        elif tag == "table-column":
            start, declared = declared, declared + _times(element, "columns-repeated")
            if hidden:
                look.hidden_columns.append(range(start, declared))
        elif tag in ("table-cell", "covered-table-cell"):
            if (spanned := _times(element, "rows-spanned")) > 1:
                merges.append(((row, column), (row + spanned - 1, column)))
            start, column = column, column + _times(element, "columns-repeated")
            if code := _ods_format(element):
                in_row[code].append(range(start, column))
            if code or element.get(_VALUE_TYPE):
                filled, width = True, max(width, column)
            element.clear()
        elif tag == "table-row":
            start, row = row, row + _times(element, "rows-repeated")
            if hidden:
                look.hidden_rows.append(range(start, row))
            if filled:
                height = row
                # Calamine loads all the sheets of this format at once.
                limits.refuse_extent(file, height, width, earlier)
                areas += [(range(start, row), code, spans) for code, spans in in_row.items()]
            column, filled, in_row = 0, False, defaultdict(list)
            element.clear()
    return found


def _ods_format(cell: ElementTree.Element) -> str | None:
    """This format stores each cell's text as it is shown."""
    kind = cell.get(_VALUE_TYPE)
    if kind == "float":
        # Its own paragraphs, not those of a comment on it.
        text = "".join(part for p in cell.iterfind("{*}p") for part in p.itertext())
        shown = re.fullmatch(r"([^\W\d_]\D*)(\d+)|()(0\d+)", text.strip())
        if shown and shown[1]:
            return f'"{shown[1]}"{"0" * len(shown[2])}'
        return "0" * len(shown[4]) if shown else None
    if kind is None and cell.get(f"{_TABLE}formula") and not len(cell):
        return NOT_CALCULATED
    return "0%" if kind == "percentage" else None


def _spread(areas: list[tuple[range, str, list[range]]]) -> Iterator[tuple[Place, str]]:
    for rows, code, spans in areas:
        yield from (((row, column), code) for row in rows for span in spans for column in span)


def _times(element: ElementTree.Element, what: str) -> int:
    given = element.get(f"{_TABLE}number-{what}", "")
    return int(given) if given.isdecimal() else 1
