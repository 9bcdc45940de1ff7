"""A workbook's visible sheets as rows of values, with merged cells filled in."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dagster_taste.ingest import limits
from dagster_taste.ingest.log import Log

Merge = tuple[tuple[int, int], tuple[int, int]]

# A cell that is only formatted closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})[^<>]*(?<!/)>""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def sheets(file: Path, log: Log) -> Iterator[tuple[str, list[list[Any]]]]:
    ods_merges = _survey(file) if zipfile.is_zipfile(file) else None
    with CalamineWorkbook.from_path(file) as workbook:
        for about in workbook.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            if about.visible != SheetVisibleEnum.Visible:
                message = f"{file.name} [{about.name}] is hidden. Unhide it to have it read."
                log.add("hidden_sheet", "note", message, file.name)
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=ods_merges is None)
            bottom, right = sheet.end or (0, 0)
            limits.refuse_extent(file, bottom + 1, right + 1)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merges = sheet.merged_cell_ranges if ods_merges is None else ods_merges[about.name]
            del sheet
            # A label merged down several rows belongs to each of them.
            for (top, left), (bottom, _) in merges:
                for row in rows[top + 1 : bottom + 1]:
                    if left < len(row):
                        row[left] = rows[top][left]
            yield about.name, rows


def _survey(file: Path) -> dict[str, list[Merge]] | None:
    """Measures a zipped workbook before Calamine, which aborts when memory runs out, loads it.

    For OpenDocument it also gives the merged cells, which Calamine does not.
    """
    with zipfile.ZipFile(file) as archive:
        limits.refuse_bytes(file, sum(member.file_size for member in archive.infolist()))
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content:
                return _survey_ods(file, content)
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                limits.refuse_extent(file, *_xlsx_extent(archive.read(name)))
    return None


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    rows, columns = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    return rows, sum((letter - ord("@")) * 26**i for i, letter in enumerate(reversed(last)))


def _survey_ods(file: Path, content: IO[bytes]) -> dict[str, list[Merge]]:
    merges: dict[str, list[Merge]] = defaultdict(list)
    sheet, filled = "", False
    row = column = height = width = earlier = 0
    for event, element in ElementTree.iterparse(content, ("start", "end")):
        tag = element.tag.removeprefix(_TABLE)
        if event == "start":
            if tag == "table":
                earlier += height * width
                sheet, row, height, width = element.get(f"{_TABLE}name", ""), 0, 0, 0
        elif tag in ("table-cell", "covered-table-cell"):
            if (spanned := _times(element, "rows-spanned")) > 1:
                merges[sheet].append(((row, column), (row + spanned - 1, column)))
            column += _times(element, "columns-repeated")
            if element.get(_VALUE_TYPE):
                filled, width = True, max(width, column)
            element.clear()
        elif tag == "table-row":
            row += _times(element, "rows-repeated")
            if filled:
                height = row
                # Calamine loads all the sheets of this format at once.
                limits.refuse_extent(file, height, width, earlier)
            column, filled = 0, False
            element.clear()
    return merges


def _times(element: ElementTree.Element, what: str) -> int:
    given = element.get(f"{_TABLE}number-{what}", "")
    return int(given) if given.isdecimal() else 1
