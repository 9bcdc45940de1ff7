"""Taking one person out of everything that the lab has stored."""

import logging
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from dagster_taste import kinds
from dagster_taste.analysis.fitting import validate
from dagster_taste.analysis.settings import load_lab_settings
from dagster_taste.ingest.forgotten import settings_without
from dagster_taste.lab.delivery import source_of
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forgotten_people import ForgottenPeople, plain_name
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.pipeline.backlog import run_lock
from dagster_taste.pipeline.forget import erase_copies, remaining_files
from dagster_taste.pipeline.reports import KEPT_SETTINGS, keep_settings, kept_settings
from dagster_taste.pipeline.steps import fitted
from dagster_taste.study import Results, Study
from dagster_taste.warehouse.store import (
    publish_study,
    record_unpublished,
    stored_people,
    study_tables,
)

log = logging.getLogger(__name__)


def codes_of(lab: Lab, name: str, panel: str | None) -> set[tuple[str, str | None]]:
    """Each name or code that the person has had, with the panel if it is theirs only there."""
    settings, found = load_lab_settings(lab.settings_file), {(name, panel)}
    own_tables = [key for key, value in settings.aliases.items() if isinstance(value, dict)]
    for where in [panel] if panel else [None, *own_tables]:
        aliases = settings.aliases_of(where or "")
        latest = {
            plain_name(new) for old, new in aliases.items() if plain_name(old) == plain_name(name)
        }
        found |= {
            (label, where)
            for pair in aliases.items()
            if plain_name(pair[1]) in {*latest, plain_name(name)}
            for label in pair
        }
    return found


def holding_forgotten(lab: Lab) -> set[str]:
    """The studies whose rows still hold somebody who is forgotten."""
    people = ForgottenPeople(lab)
    rows = stored_people(lab) if people else []
    return {study for study, panel, *labels in rows if people.among(labels, panel)}


def store_without_forgotten(lab: Lab, name: str, erase_runs: Callable[[str], None]) -> set[str]:
    """Analyses the stored rows again, as the files may be gone or blocked by now.

    It stores no fingerprint, so files that are in the inbox are then read again. Returns the
    other studies whose history has changed.
    """
    log.info("Storing %s again", name)
    with run_lock(lab, name):
        people, tables = ForgottenPeople(lab), study_tables(lab, name)
        settings = settings_without(kept_settings(lab, name), people.among)
        # The rows go last: while they hold the person, the next run repeats all of this.
        erase_copies(lab, name, erase_runs, KEPT_SETTINGS, lab.former_names(name).name)
        keep_settings(lab, name, settings)
        kind = tables["studies"]["kind"][0]
        rows = tables[kinds.named(kind).rows.name] if kind else pl.DataFrame()
        if rows.is_empty():
            emptied = StagedStudy("", Study(name, kind, settings, rows), Results())
            record_unpublished(lab, emptied, "failed", "Its findings were erased with a panelist.")
            return set()
        codes = dict(tables["panelist_codes"].select("panelist", "code").rows())
        labels = rows["panelist"].drop_nulls().unique()
        gone = [
            each for each in labels if people.among([each, codes.get(each, each)], settings.panel)
        ]
        rows = rows.filter(~pl.col("panelist").is_in(gone).fill_null(False))
        study = Study(name, kind, settings, rows.with_columns(pl.col("panelist").replace(codes)))
        results = Results(failure="Too little is left without the panelist who was erased.")
        if len(rows) and not (study := validate(study)).blocked:
            results = fitted(lab, study)[0]
        if results.failure:
            results = replace(results, tables={})
        return publish_study(lab, StagedStudy("", study, results))


def mention(labels: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them as a whole word."""
    spelt = {re.escape(form) for label in labels for form in (label, plain_name(label))}
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(sorted(spelt))})(?![^\W_])", re.IGNORECASE)


def files_naming(lab: Lab, labels: Collection[str], studies: Iterable[str]) -> list[Path]:
    """The users' own files, and the copies of them, that a search finds the person in."""
    named, places = mention(labels), [lab.settings_file]
    for study in studies:
        places += [*remaining_files(lab, study), *filter(None, [source_of(lab, study)])]
    files = {file for place in places for file in (place, *place.rglob("*")) if file.is_file()}
    return sorted(file for file in files if any(map(named.search, _texts(file))))


def _texts(file: Path) -> Iterator[str]:
    yield f"{file.parent.name}/{file.name}"
    parts = [file.read_bytes()]
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            parts = [book.read(part) for part in book.namelist() if part.startswith("xl/")]
    for part in parts:
        # Without its zero bytes, UTF-16 reads as the others do.
        yield from (
            part.replace(b"\0", b"").decode(code, "replace") for code in ("utf-8", "cp1252")
        )
