"""A study's files as grids."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

import polars as pl

from dagster_taste.reading.grids import Grid, read_grids, shown_name
from dagster_taste.reading.limits import SizeTracker, refuse_files
from dagster_taste.reading.log import Log, Unreadable, quoted, quoted_list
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
    path: Path,
    settings: StudySettings,
    lab: StudySettings,
    roles: Roles,
    log: Log,
    apart: bool = False,
) -> list[Grid]:
    """Where files are studies `apart`, one that cannot be read is logged, and stops no other."""
    files = {place_in(path, file): file for file in study_files(path)}
    unread = unread_names(path)
    skipped = matches(
        settings.layout.skip, [*files, *unread, *(shown_name(PurePosixPath(f)) for f in files)]
    )
    places = [p for p in map(PurePosixPath, files) if not {str(p), shown_name(p)} & skipped.keys()]
    _log_unread([name for name in unread if name not in skipped], places, settings, log)
    if not places:
        raise Unreadable("no_data.no_files", name=path.name, types=_TYPES)
    refuse_files(len(places))
    if clashes := [name for name, count in Counter(map(shown_name, places)).items() if count > 1]:
        raise Unreadable("panelist_addresses.same_file", name=clashes[0])
    grids, meter = [], SizeTracker(roles, settings)
    for place in places:
        try:
            found = read_grids(files[str(place)], place, settings, meter, log)
            if all(grid.cells.is_empty() for grid in found):
                name = shown_name(place)
                skip = {"layout": {"skip": [*settings.layout.skip, name]}}
                raise Unreadable("no_data.empty_file", ("To leave it out", skip), file=name)
            grids += found
        except Unreadable as error:
            if not apart:
                raise
            log.findings.append(error.finding)
    grids = _without_skipped_rows(grids, settings.layout.skip_rows, log)
    sheets = [grid.sheet for grid in grids if grid.sheet]
    own = [name for name in settings.layout.sheets if name not in lab.layout.sheets]
    if absent := [name for name in own if not matches([name], sheets)]:
        raise Unreadable(
            "bad_settings.sheet_in_no_workbook", file=SETTINGS_FILE, sheets=quoted_list(absent)
        )
    return grids


def _without_skipped_rows(grids: list[Grid], skip: dict[str, list[int]], log: Log) -> list[Grid]:
    named, kept = matches(skip, [name for grid in grids for name in (grid.source, grid.file)]), []
    log.skipped_rows = skip
    if absent := [quoted(name) for name in skip if name not in named.values()]:
        log.add("unused_setting.skip_rows", file=SETTINGS_FILE, names=listed(absent))
    for grid in grids:
        if rows := skip.get(named.get(grid.source) or named.get(grid.file, "")):
            log.add("excluded.skip_rows", file=grid.source, rows=listed(rows, 30))
            grid = replace(grid, cells=grid.cells.filter(~pl.col("source_row").is_in(rows)))
        kept.append(grid)
    if all(grid.cells.is_empty() for grid in kept):
        raise Unreadable("no_data.all_skipped", file=SETTINGS_FILE)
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
        skip = ("To leave it out", {"layout": {"skip": [*settings.layout.skip, *sessions]}})
        raise Unreadable(
            "unreadable_file.other_type",
            skip,
            file=sessions[0],
            names=listed(sessions),
            types=_TYPES,
        )
    if unread:
        log.add("unread_files", names=listed(unread), types=_TYPES)
