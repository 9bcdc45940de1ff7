"""Removing what the lab has stored about a study. What people put in the inbox stays."""

from collections.abc import Callable
from pathlib import Path

from dagster_taste.lab.backlog import run_lock
from dagster_taste.lab.delivery import RECEIPT, renew_receipt
from dagster_taste.lab.digests import drop_study
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import entries_for, inbox_entries, study_name
from dagster_taste.lab.renaming import names_of
from dagster_taste.lab.reports import prune_reports, refresh_reports
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.warehouse.files import recover, rewrite_without
from dagster_taste.lab.warehouse.store import stored_study, studies_from
from dagster_taste.studies.parts import split_layers


def forget_study(lab: Lab, study: str, erase_runs: Callable[[str], None]) -> set[str]:
    """A split entry goes with all its parts. Returns the studies whose history has changed."""
    if lab.root.exists():
        recover(lab)
    mark = lab.forgotten_mark(study)
    parts = studies_from(lab, study) if lab.root.exists() else []
    if not (parts or mark.exists() or inbox_entries(lab, [study]) or inbox_studies(lab, [study])):
        stored_study(lab, study)
    with run_lock(lab, study):
        # The mark goes first and the rows last: together they show a forget that was cut short.
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
        # What it was before a split or a renaming has its scores in the record.
        names = {*names_of(lab, study), *parts}
        for name in {study, *parts}:
            erase_copies(lab, name, erase_runs)
        # This lists the study's pages in the manifest, so that they go when its rows have.
        prune_reports(lab)
        changed = rewrite_without(lab, names)
    refresh_reports(lab)
    return changed


def erase_copies(lab: Lab, study: str, erase_runs: Callable[[str], None], *kept: str) -> None:
    """All that holds a study's results outside the warehouse and its report."""
    for name in names_of(lab, study):
        erase_runs(name)
        drop_study(lab, name)
    renew_receipt(lab, study)
    for file in lab.study_folder(study).glob("*"):
        if file.name not in (RECEIPT, *kept) and file.suffix != ".lock":
            file.unlink(missing_ok=True)


def remaining_files(lab: Lab, study: str) -> list[Path]:
    """The study's files in the inbox and the archive."""
    entries = entries_for([study])
    archived = [copy for copy in sorted(lab.archive.glob("*/*")) if study_name(copy) in entries]
    present = [path for paths in inbox_entries(lab, entries).values() for path in paths]
    return [p for p in (*present, *archived) if study_name(p) == study or split_layers(p, {})]
