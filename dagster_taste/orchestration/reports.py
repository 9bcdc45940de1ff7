"""Keeping the lab's reports in step with its warehouse, free of Dagster.

Each report's folder holds a stamp of what it was made from, so a report that a kill left behind,
or that somebody deleted, is noticed without reading any results.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from dagster_taste.errors import SettingsError, TasteError
from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.backlog import backlog
from dagster_taste.orchestration.digests import drop_forgotten
from dagster_taste.orchestration.panel_pages import panel_paths, refresh_panel_pages
from dagster_taste.report.file_names import DIGESTS, PANELS, file_names, folded
from dagster_taste.report.index_page import index_page
from dagster_taste.report.study_page import study_pages
from dagster_taste.settings import StudySettings, load_lab_settings
from dagster_taste.warehouse.overview import overview
from dagster_taste.warehouse.panels import places, trends
from dagster_taste.warehouse.store import study_states, study_tables

log = logging.getLogger(__name__)

REPORT_VERSION = "2"
"""Raise it when reports that exist should be written again."""

_STAMP = ".stamp.json"
_STAMPED = ("study", "status", "message", "fingerprint", "published_at", "trends")

Row = Mapping[str, Any]


class ReportError(TasteError):
    """A report could not be written. The study's results are not affected."""


def keep_settings(lab: Lab, study: str, settings: StudySettings) -> None:
    """Stale results are drawn with the limits that they were judged by, not the latest ones."""
    with replacing(_settings_file(lab, study)) as draft:
        draft.write_text(settings.model_dump_json(exclude_unset=True), encoding="utf-8")


def write_report(lab: Lab, study: str) -> Path:
    """Writes the study's pages and the index, and returns the report's path."""
    paths, failures = refresh_reports(lab, study)
    if study not in paths or study in failures:
        raise ReportError(failures.get(study, f"'{study}' has not been run, so it has no report."))
    return paths[study]


def refresh_reports(lab: Lab, only: str | None = None) -> tuple[dict[str, Path], dict[str, str]]:
    """Writes the reports that are missing or behind, or `only` that study's, and the index.

    Either way it keeps up the pages that show a history. Returns each report's path, and why
    any could not be written.
    """
    if only is None:
        drop_forgotten(lab)
    placed = places(lab)
    rows: list[Row] = [
        row | {"trends": placed[row["study"]].trends if row["study"] in placed else None}
        for row in overview(lab)
    ]
    folders = _folders(lab, rows)
    moved = set() if only is None else _outdated_trends(lab, rows, folders, only)
    paths, failures = {}, {}
    for row in rows:
        study = row["study"]
        # A name that differs only in case may have to give up its folder.
        if only is not None and folded(study) != folded(only) and study not in moved:
            continue
        try:
            if study == only or not _current(folders[study], row):
                _write(lab, row, folders[study], force=study == only)
            paths[study] = folders[study] / "index.html"
        except (Exception, pl.exceptions.PanicException) as error:
            log.debug("The report failed", exc_info=True)
            failures[study] = (
                f"The report of '{study}' could not be written: {type(error).__name__}: {error}"
            )
    if rows or (lab.reports / PANELS).exists():
        failures = _write_index(lab) | failures
    return paths, failures


def _outdated_trends(
    lab: Lab, rows: Iterable[Row], folders: Mapping[str, Path], only: str
) -> set[str]:
    """The other studies whose pages show a history that has since changed.

    While more studies wait, it is left to the last: a backfill would rewrite each page many times.
    """
    outdated = {
        row["study"]
        for row in rows
        if row["trends"] and row["study"] != only
        if _stamp(folders[row["study"]]).get("trends", row["trends"]) != row["trends"]
    }
    if not outdated:
        return outdated
    states = study_states(lab)
    with suppress(SettingsError):
        # A failed study stays in the backlog, and may not be run again soon.
        if any(s not in states or states[s].status != "failed" for s in backlog(lab)):
            return set()
    return outdated


def _folders(lab: Lab, rows: Iterable[Row]) -> dict[str, Path]:
    names = file_names(row["study"] for row in rows)
    return {study: lab.reports / name for study, name in names.items()}


def _version(row: Row) -> str:
    parts = json.dumps([REPORT_VERSION, *(row[name] for name in _STAMPED)], default=str)
    return hashlib.sha256(parts.encode()).hexdigest()


def _stamp(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / _STAMP).read_bytes())
    except (OSError, ValueError):
        return {}


def _current(folder: Path, row: Row) -> bool:
    stamp = _stamp(folder)
    return stamp.get("version") == _version(row) and all(
        (folder / page).is_file() for page in stamp["pages"]
    )


def _write(lab: Lab, row: Row, folder: Path, force: bool) -> None:
    """`row` is older than the tables read here, so a race leaves a stamp that is behind."""
    study = row["study"]
    private = lab.study_folder(study)
    private.mkdir(parents=True, exist_ok=True)
    lab.reports.mkdir(mode=0o770, exist_ok=True)
    # Beside the folder, since a rename cannot cross to another disk.
    draft, old = (lab.reports / f".{private.name}.{end}" for end in ("draft", "old"))
    with FileLock(private / "report.lock"):
        if not force and _current(folder, row):
            return
        log.info("Writing the report of %s", study)
        try:
            for leftover in (draft, old):
                shutil.rmtree(leftover, ignore_errors=True)
            pages = []
            tables, settings = study_tables(lab, study), _settings(lab, study)
            for page, html in study_pages(study, tables, settings, trends(lab, study)):
                (draft / page).parent.mkdir(parents=True, exist_ok=True)
                (draft / page).write_bytes(html.encode())
                pages.append(page)
            stamp = {
                "study": study,
                "version": _version(row),
                "trends": row["trends"],
                "pages": pages,
            }
            (draft / _STAMP).write_text(json.dumps(stamp))
            if folder.exists():
                folder.rename(old)
            draft.rename(folder)
        finally:
            for leftover in (draft, old):
                shutil.rmtree(leftover, ignore_errors=True)


def _write_index(lab: Lab) -> dict[str, str]:
    """Also the panels' pages. Returns why any of those could not be written, by study."""
    # Read under the lock, so that the last run to finish lists everything.
    with FileLock(lab.private / "index.lock"):
        rows = overview(lab)
        folders = _folders(lab, rows)
        lab.reports.mkdir(mode=0o770, exist_ok=True)
        present = {path.name for path in lab.reports.glob("[!.]*")}
        for name in present - {folder.name for folder in folders.values()}:
            moved = folders.get(_stamp(lab.reports / name).get("study", ""))
            if moved and moved.exists() and not moved.samefile(lab.reports / name):
                shutil.rmtree(lab.reports / name)
        links = {s: f"{f.name}/index.html" for s, f in folders.items() if f.name in present}
        stale = {row["study"] for row in rows if row["stale"]}
        failures = refresh_panel_pages(lab, links, stale, REPORT_VERSION)
        panels = {p: f"{PANELS}/{f.name}" for p, f in panel_paths(lab).items() if f.exists()}
        digest = f"{DIGESTS}/latest.html"
        html = index_page(
            rows, links, panels, digest if (lab.reports / digest).exists() else None
        ).encode()
        index = lab.reports / "index.html"
        if rows and (not index.exists() or index.read_bytes() != html):
            with replacing(index, lab.reports / ".index.draft") as draft:
                draft.write_bytes(html)
    return failures


def _settings_file(lab: Lab, study: str) -> Path:
    return lab.study_folder(study) / "published-settings.json"


def _settings(lab: Lab, study: str) -> StudySettings:
    path = _settings_file(lab, study)
    if path.exists():
        return StudySettings.model_validate_json(path.read_bytes())
    return StudySettings.model_validate(load_lab_settings(lab.settings_file).study_defaults())
