"""Removing what the lab has stored about a study. What people put in the inbox stays."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import forgotten, inbox_entries, study_name
from dagster_taste.orchestration.backlog import run_lock
from dagster_taste.orchestration.reports import refresh_reports
from dagster_taste.report.file_names import file_names
from dagster_taste.study import listed
from dagster_taste.warehouse.files import recover, rewrite_without
from dagster_taste.warehouse.store import study_states

# It says which files in the inbox are copies, so that the same PATH can be given again.
_RECEIPT = "receipt.json"


def forget(lab: Lab, study: str) -> list[Path]:
    """Returns the study's files that remain, in the inbox and the archive."""
    if not lab.root.exists():
        raise UsageError(f"There is no lab at {lab.root}.")
    recover(lab)
    stored, entries = study_states(lab), inbox_entries(lab, [study])
    mark = lab.forgotten_mark(study)
    if study not in {*stored, *entries} and not mark.exists():
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    with run_lock(lab, study):
        # The mark goes first and the rows last: together they show a forget that was cut short.
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
        if lab.dagster_home.exists():
            from dagster_taste.orchestration.erasure import erase_history

            erase_history(lab, study)
        for file in lab.study_folder(study).iterdir():
            if file.name != _RECEIPT and file.suffix != ".lock":
                file.unlink(missing_ok=True)
        _remove_reports(lab, study)
        rewrite_without(lab, study)
        # Another run may have written them again from the rows, in between.
        _remove_reports(lab, study)
    refresh_reports(lab)
    archived = [copy for copy in sorted(lab.archive.glob("*/*")) if study_name(copy) == study]
    return [*entries.get(study, []), *archived]


def finish_forgetting(lab: Lab) -> None:
    if any(lab.forgotten_mark("").parent.glob("*")):
        for study in forgotten(lab, study_states(lab)):
            forget(lab, study)


def _remove_reports(lab: Lab, study: str) -> None:
    folders = set(lab.reports.glob(f".{lab.study_folder(study).name}.*"))
    if name := file_names(study_states(lab)).get(study):
        folders.add(lab.reports / name)
    for stamp in lab.reports.glob("*/.stamp.json"):
        with suppress(OSError, ValueError):
            if json.loads(stamp.read_bytes()).get("study") == study:
                folders.add(stamp.parent)
    for folder in folders:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    (lab.reports / "index.html").unlink(missing_ok=True)
