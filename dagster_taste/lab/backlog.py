"""Which studies need running, and which are being run by a `taste run`."""

from collections.abc import Sequence

from filelock import FileLock, Timeout

from dagster_taste.lab.fingerprint import fingerprints
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.studies.settings import load_lab_settings

RUN_LOCK = "run.lock"


def backlog(lab: Lab, among: Sequence[str] | None = None) -> list[str]:
    """The studies in the inbox that are new, changed, or failed last time.

    Those `among` some names keep their order.
    """
    settings, states = load_lab_settings(lab.settings_file), study_states(lab)
    studies = inbox_studies(lab, among)
    stored = {study: source for study, source in studies.items() if study in states}
    whole = {study: source.paths for study, source in stored.items() if not source.part}
    known = fingerprints(lab, whole, settings) if among is None else {}
    found = {s: known.get(s) or source.fingerprint(settings) for s, source in stored.items()}
    ordered = [s for s in dict.fromkeys(among or studies) if s in studies]
    return [s for s in ordered if s not in stored or not states[s].settles(found[s])]


def run_lock(lab: Lab, study: str) -> FileLock:
    """Held by the command that has the study in hand."""
    folder = lab.study_folder(study)
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / RUN_LOCK)


def held_by_command(lab: Lab, study: str) -> bool:
    try:
        with run_lock(lab, study).acquire(blocking=False):
            return False
    except Timeout:
        return True
