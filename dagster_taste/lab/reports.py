"""Keeping the lab's reports in step with its warehouse."""

import datetime
import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from dagster_taste import kinds
from dagster_taste.analyses.contract import Overview
from dagster_taste.atomic import replacing
from dagster_taste.errors import SettingsError, TasteError
from dagster_taste.lab.activity import checksum, last_change
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.manifest import Manifest, Pages
from dagster_taste.lab.warehouse.files import reading
from dagster_taste.lab.warehouse.panels import (
    HistoryEntry,
    history_entries,
    panel_tables,
    standing_alerts,
    trends,
)
from dagster_taste.lab.warehouse.query import current_verdicts, overview
from dagster_taste.lab.warehouse.store import study_states, study_tables
from dagster_taste.report.file_names import DIGESTS, PANELS, file_names
from dagster_taste.report.html import render
from dagster_taste.report.index_page import index_page
from dagster_taste.report.page import Cell, Published
from dagster_taste.settings import StudySettings
from dagster_taste.studies.reporting import study_pages
from dagster_taste.studies.settings import Layers, load_lab_settings, study_settings

log = logging.getLogger(__name__)

REPORT_VERSION = "10"
"""Raise it when reports that exist should be written again."""

_INDEX = "index.html"
_BACKFILL_SECONDS = 30
_TO_INDEX = Cell("All studies", link=f"../{_INDEX}")
KEPT_SETTINGS = "published-settings.json"


def keep_settings(lab: Lab, study: str, settings: StudySettings) -> None:
    """Stores the settings that results were judged by, with which they are drawn when stale."""
    with replacing(lab.study_folder(study) / KEPT_SETTINGS) as draft:
        draft.write_text(settings.model_dump_json(exclude_unset=True), encoding="utf-8")


def kept_settings(lab: Lab, study: str, kind: str | None) -> StudySettings:
    kept = lab.study_folder(study) / KEPT_SETTINGS
    if kept.exists():
        return study_settings(json.loads(kept.read_bytes()), kind)
    return Layers(lab=load_lab_settings(lab.settings_file).study_defaults).of(kind)


def report_paths(lab: Lab) -> dict[str, Path]:
    return {s: lab.reports / name / _INDEX for s, name in file_names(study_states(lab)).items()}


def panel_paths(lab: Lab, entries: Mapping[str, HistoryEntry]) -> dict[str, Path]:
    names = file_names({entry.panel for entry in entries.values()})
    return {panel: lab.reports / PANELS / f"{name}.html" for panel, name in names.items()}


def write_report(lab: Lab, study: str) -> Path:
    """Writes the study's pages and those that list it, and returns the report's path."""
    failures, paths = refresh_after(lab, study), report_paths(lab)
    if study in failures or study not in paths:
        raise TasteError(failures.get(study, f"'{study}' has not been run, so it has no report."))
    return paths[study]


def refresh_after(lab: Lab, study: str) -> dict[str, str]:
    """Leaves other studies' pages to the last run, or a backfill would rewrite them many times.

    Meanwhile the index and the panels' pages are only kept from falling far behind.
    """
    waiting = False
    with suppress(SettingsError):
        states = study_states(lab) if (due := backlog(lab)) else {}
        # A failed study stays in the backlog, and may not be run again soon.
        waiting = any(s not in states or states[s].status != "failed" for s in due)
    return refresh_reports(lab, study if waiting else None)


def refresh_reports(lab: Lab, only: str | None = None) -> dict[str, str]:
    """Writes the pages that are missing or behind; of the studies' own, perhaps `only` one's.

    Returns, by study, why any could not be written.
    """
    (manifest, rows, entries), failures = prune_reports(lab), {}
    folders, panels = file_names(row["study"] for row in rows), panel_paths(lab, entries)
    for row in (row for row in rows if only in (None, row["study"])):
        study = row["study"]
        upward = [_TO_INDEX]
        if entry := entries.get(study):
            upward.append(
                Cell(f"Panel {entry.panel}", link=f"../{PANELS}/{panels[entry.panel].name}")
            )
        stamp = checksum([REPORT_VERSION, row, entry, [cell.link for cell in upward]])
        if why := _write(
            manifest, folders[study], stamp, partial(_study_pages, lab, study, upward)
        ):
            failures[study] = f"The report of '{study}' could not be written: {why}"
    if only and time.time() - last_change([lab.reports / _INDEX]) < _BACKFILL_SECONDS:
        return failures
    # Read under the lock, so that the last run to finish lists everything.
    with FileLock(lab.private / "index.lock"):
        return _write_overviews(lab) | failures


def prune_reports(lab: Lab) -> tuple[Manifest, list[dict[str, Any]], dict[str, HistoryEntry]]:
    """Removes the pages of what is gone. Also returns the `overview` and `history_entries`."""
    manifest = Manifest(lab)
    # Read while editing, or the pages of a study that was published meanwhile would go.
    with manifest.editing():
        with reading(lab):
            rows, entries = overview(lab), history_entries(lab)
        folders = file_names(row["study"] for row in rows).values()
        panels = [f"{PANELS}/{page.name}" for page in panel_paths(lab, entries).values()]
        manifest.keep_only([*folders, *panels, _INDEX] if rows else [])
    return manifest, rows, entries


def _write_overviews(lab: Lab) -> dict[str, str]:
    """The panels' pages and the index."""
    manifest, rows, entries = prune_reports(lab)
    folders = file_names(row["study"] for row in rows)
    links = {s: f"{name}/{_INDEX}" for s, name in folders.items() if (lab.reports / name).exists()}
    stale, failures, panels = {row["study"] for row in rows if row["stale"]}, dict[str, str](), {}
    verdicts = current_verdicts(lab)
    for panel, path in panel_paths(lab, entries).items():
        page, own = f"{PANELS}/{path.name}", [s for s in entries if entries[s].panel == panel]
        sources = [(entries[s], links.get(s), s in stale) for s in own]
        # A qualification lapses with no new study.
        stamp = checksum([REPORT_VERSION, datetime.date.today(), sources])
        if why := _write(manifest, page, stamp, partial(_panel_page, lab, panel, verdicts, links)):
            failures |= dict.fromkeys(own, f"The page of '{panel}' could not be written: {why}")
        else:
            panels[panel] = page
    if rows:
        digest = f"{DIGESTS}/latest.html"
        latest = digest if (lab.reports / digest).exists() else None
        html = index_page(
            rows, _counts(verdicts), _overviews(verdicts, links), links, panels, latest
        )
        manifest.write(_INDEX, checksum([html]), lambda: [("", html)])
    return failures


def _overviews(verdicts: pl.DataFrame, links: Mapping[str, str]) -> list[Overview]:
    return [
        each.overview(own, links)
        for each in kinds.verdicts()
        if each.overview and len(own := verdicts.filter(topic=each.topic))
    ]


def _counts(verdicts: pl.DataFrame) -> dict[str, dict[str, tuple[int, int]]]:
    """By the index's heading and by study, how many verdicts are bad, and of how many."""
    counts = verdicts.group_by("topic", "study").agg(pl.sum("bad"), pl.len())
    return {
        each.counted_as: {s: (bad, n) for _, s, bad, n in counts.filter(topic=each.topic).rows()}
        for each in kinds.verdicts()
        if each.counted_as
    }


def _write(manifest: Manifest, entry: str, stamp: str, draw: partial[Pages]) -> str | None:
    """Says why the entry could not be written. What was there goes, as it would mislead."""
    try:
        manifest.write(entry, stamp, draw)
    except (Exception, pl.exceptions.PanicException) as error:
        log.debug("A report failed", exc_info=True)
        manifest.remove(entry)
        return f"{type(error).__name__}: {error}"
    return None


def _study_pages(lab: Lab, study: str, upward: list[Cell]) -> Pages:
    log.info("Writing the report of %s", study)
    with reading(lab):
        tables, history = study_tables(lab, study), trends(lab, study)
    settings = kept_settings(lab, study, tables["studies"]["kind"][0])
    published = Published(study, tables, settings, history)
    return ((path, render(page)) for path, page in study_pages(published, upward))


def _panel_page(lab: Lab, panel: str, verdicts: pl.DataFrame, links: Mapping[str, str]) -> Pages:
    # Altair is slow to import, and a run that changes nothing draws nothing.
    from dagster_taste.analyses.history.panel_page import panel_page

    with reading(lab):
        alerts = [alert for alert in standing_alerts(lab) if alert[2] == panel]
        tables = panel_tables(lab, panel)
    upward = {study: f"../{link}" for study, link in links.items()}
    overviews = _overviews(verdicts.filter(panel=panel), upward)
    return [("", panel_page(panel, tables, alerts, overviews, upward))]
