"""A workbook's sheets as rows of values, as they are shown and with merged cells filled in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dagster_taste.reading import limits
from dagster_taste.reading.appearance import NOT_CALCULATED, Appearance, appearances, reader
from dagster_taste.reading.log import Log, Unreadable, quoted_list
from dagster_taste.study import counted, listed
from dagster_taste.text.spelling import matches

Rows = list[list[Any]]


def sheets(file: Path, name: str, wanted: list[str], log: Log) -> Iterator[tuple[str, Rows, str]]:
    """Each sheet's name, its rows, and in words those of its rows and columns that are hidden."""
    looks = appearances(file)
    with CalamineWorkbook.from_path(file) as workbook:
        for title in _chosen(workbook, name, wanted, log):
            look = looks.pop(title, Appearance())
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=look.merges is None)
            bottom, right = sheet.end or (0, 0)
            limits.refuse_extent(file, bottom + 1, right + 1)
            rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            merges = sheet.merged_cell_ranges if look.merges is None else look.merges
            del sheet
            _as_shown(rows, look)
            # A label merged down several rows belongs to each of them.
            for (top, left), (bottom, _) in merges:
                for row in rows[top + 1 : bottom + 1]:
                    if left < len(row):
                        row[left] = rows[top][left]
            yield title, rows, _hidden(rows, look)


def _chosen(workbook: CalamineWorkbook, name: str, wanted: list[str], log: Log) -> list[str]:
    visible = {
        about.name: about.visible == SheetVisibleEnum.Visible
        for about in workbook.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet
    }
    if not wanted:
        for title in (title for title, shown in visible.items() if not shown):
            log.add("hidden_sheet", file=name, sheet=title)
        return [title for title, shown in visible.items() if shown]
    if chosen := matches(wanted, visible):
        return [title for title, match in chosen.items() if visible[title] or "*" not in match]
    missing, present = quoted_list(wanted), quoted_list(visible, 20)
    raise Unreadable("bad_settings.no_such_sheet", file=name, wanted=missing, sheets=present)


def _as_shown(rows: Rows, look: Appearance) -> None:
    for (row, column), code in look.formats:
        if code == NOT_CALCULATED:
            rows += ([] for _ in range(len(rows), row + 1))
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = code
        elif (
            row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float)
        ):
            rows[row][column] = (reader(code) or float)(rows[row][column])
    width = max(map(len, rows), default=0)
    for cells in rows:
        cells += [""] * (width - len(cells))


def _hidden(rows: Rows, look: Appearance) -> str:
    places = range(len(rows[0]) if rows else 0)
    hidden = {
        "row": [cells for span in look.hidden_rows for cells in rows[span.start : span.stop]],
        "column": [
            [cells[place] for cells in rows]
            for span in look.hidden_columns
            for place in places[span.start : span.stop]
        ],
    }
    filled = {
        noun: sum(any(c != "" for c in line) for line in lines) for noun, lines in hidden.items()
    }
    return listed(counted(count, f"hidden {noun}") for noun, count in filled.items() if count)
