"""A study's files as grids."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

import polars as pl

from dagster_taste.reading.grids import Grid, read_grids, shown_name
from dagster_taste.reading.limits import Meter, refuse_files
from dagster_taste.reading.log import Log, Unreadable, advice, quoted
from dagster_taste.reading.roles import Roles
from dagster_taste.reading.study_files import (
    SETTINGS_FILE,
    SUFFIXES,
    may_hold_data,
    place_in,
    study_files,
    unread_names,
)
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed
from dagster_taste.text.spelling import matches

_TYPES = listed(SUFFIXES, len(SUFFIXES))


def study_grids(
    path: Path, settings: StudySettings, lab: StudySettings, roles: Roles, log: Log
) -> list[Grid]:
    files = {place_in(path, file): file for file in study_files(path)}
    unread = unread_names(path)
    skipped = matches(
        settings.layout.skip, [*files, *unread, *(shown_name(PurePosixPath(f)) for f in files)]
    )
    places = [p for p in map(PurePosixPath, files) if not {str(p), shown_name(p)} & skipped.keys()]
    _log_unread([name for name in unread if name not in skipped], places, settings, log)
    if not places:
        raise Unreadable("no_data", f"{path.name} has no data files. These are read: {_TYPES}.")
    refuse_files(len(places))
    if clashes := [name for name, count in Counter(map(shown_name, places)).items() if count > 1]:
        message = (
            f"E-mail addresses are never stored, and without them several files are {clashes[0]}."
        )
        raise Unreadable("panelist_addresses", f"{message} Rename the files.")
    grids, meter = [], Meter(roles, settings)
    for place in places:
        found = read_grids(files[str(place)], place, settings, meter, log)
        if all(grid.cells.is_empty() for grid in found):
            name = shown_name(place)
            skip = {"layout": {"skip": [*settings.layout.skip, name]}}
            message = f"{name} is empty. Export it again.{advice(('To leave it out', skip))}"
            raise Unreadable("no_data", message, name)
        grids += found
    grids = _without_skipped_rows(grids, settings.layout.skip_rows, log)
    sheets = [grid.sheet for grid in grids if grid.sheet]
    own = [name for name in settings.layout.sheets if name not in lab.layout.sheets]
    if absent := [name for name in own if not matches([name], sheets)]:
        message = (
            f"study.toml lists the sheet {listed(map(quoted, absent))}, which no workbook has."
        )
        raise Unreadable(
            "bad_settings", f"{message} Correct the line under [layout].", SETTINGS_FILE
        )
    return grids


def _without_skipped_rows(grids: list[Grid], skip: dict[str, list[int]], log: Log) -> list[Grid]:
    named, kept = matches(skip, [name for grid in grids for name in (grid.source, grid.file)]), []
    log.skipped_rows = skip
    if absent := [quoted(name) for name in skip if name not in named.values()]:
        message = f"`skip_rows` names {listed(absent)}, which is no file here."
        log.add("unused_setting", "warning", message, SETTINGS_FILE)
    for grid in grids:
        if rows := skip.get(named.get(grid.source) or named.get(grid.file, "")):
            message = f"As study.toml says, {grid.source} is read without row {listed(rows, 30)}."
            log.add("excluded", "note", message, grid.source)
            grid = replace(grid, cells=grid.cells.filter(~pl.col("source_row").is_in(rows)))
        kept.append(grid)
    if all(grid.cells.is_empty() for grid in kept):
        raise Unreadable("no_data", "`skip_rows` leaves no rows.", SETTINGS_FILE)
    return kept


def _log_unread(
    unread: list[str], read: list[PurePosixPath], settings: StudySettings, log: Log
) -> None:
    """`day3.numbers` beside `day1.csv` and `day2.csv` is a session, and `plan.pdf` is not."""
    stems = {place.stem for place in read}
    series = {re.sub(r"\d+", "0", stem) for stem in stems}
    sessions = [
        str(place)
        for place in map(PurePosixPath, unread)
        if may_hold_data(str(place))
        and (stem := place.name.partition(".")[0]) not in stems
        and re.sub(r"\d+", "0", stem) in series
    ]
    if sessions:
        message = f"{listed(sessions)} is named like a session. Save it as one of {_TYPES}."
        skip = {"layout": {"skip": [*settings.layout.skip, *sessions]}}
        raise Unreadable(
            "unreadable_file", message + advice(("To leave it out", skip)), sessions[0]
        )
    if unread:
        message = (
            f"Not read: {listed(unread)}. Only {_TYPES} files are, and none in a linked folder or "
            "in one that has its own study.toml."
        )
        log.add("unread_files", "note", message)
