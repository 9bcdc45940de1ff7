"""Removing what the lab has stored about a study. What people put in the inbox stays."""

from collections.abc import Callable
from pathlib import Path

from dagster_taste.lab.backlog import run_lock
from dagster_taste.lab.delivery import RECEIPT, renew_receipt
from dagster_taste.lab.digests import drop_study
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_entries, study_name
from dagster_taste.lab.renaming import names_of
from dagster_taste.lab.reports import prune_reports, refresh_reports
from dagster_taste.lab.warehouse.files import recover, rewrite_without
from dagster_taste.lab.warehouse.store import stored_study


def forget_study(lab: Lab, study: str, erase_runs: Callable[[str], None]) -> set[str]:
    """Returns the other studies whose history has changed."""
    if lab.root.exists():
        recover(lab)
    mark = lab.forgotten_mark(study)
    if not (mark.exists() or inbox_entries(lab, [study])):
        stored_study(lab, study)
    with run_lock(lab, study):
        # The mark goes first and the rows last: together they show a forget that was cut short.
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
        erase_copies(lab, study, erase_runs)
        # This lists the study's pages in the manifest, so that they go when its rows have.
        prune_reports(lab)
        changed = rewrite_without(lab, study)
    refresh_reports(lab)
    return changed


def erase_copies(lab: Lab, study: str, erase_runs: Callable[[str], None], *kept: str) -> None:
    """All that holds a study's results outside the warehouse and its report."""
    for name in names_of(lab, study):
        erase_runs(name)
        drop_study(lab, name)
    renew_receipt(lab, study)
    for file in lab.study_folder(study).iterdir():
        if file.name not in (RECEIPT, *kept) and file.suffix != ".lock":
            file.unlink(missing_ok=True)


def remaining_files(lab: Lab, study: str) -> list[Path]:
    """The study's files in the inbox and the archive."""
    archived = [copy for copy in sorted(lab.archive.glob("*/*")) if study_name(copy) == study]
    return [*inbox_entries(lab, [study]).get(study, []), *archived]
