"""Which studies need running, and running them. Dagster is imported only if there are any."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress

from filelock import FileLock, Timeout

from dagster_taste.lab.changes import fingerprints
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.orchestration.pool import run_in_pool
from dagster_taste.settings import load_lab_settings
from dagster_taste.warehouse.store import study_states

_RUN_LOCK = "run.lock"


def backlog(lab: Lab, among: Sequence[str] | None = None) -> list[str]:
    """The studies in the inbox that are new, changed, or failed last time."""
    settings, states = load_lab_settings(lab.settings_file), study_states(lab)
    studies = inbox_studies(lab, among)
    stored = {study: paths for study, paths in studies.items() if study in states}
    if among is None:
        digests = fingerprints(lab, stored, settings)
    else:
        digests = {study: fingerprint(paths, settings) for study, paths in stored.items()}
    return [s for s in studies if s not in stored or not states[s].settles(digests[s])]


def run_backlog(
    lab: Lab, first: Sequence[str], announce: Callable[[str, int, int], None], jobs: int = 1
) -> list[str]:
    """Materialises the backlog, `jobs` at once and starting with `first`, and returns it."""
    studies = sorted(backlog(lab), key=lambda study: study not in first)
    numbers = {study: number for number, study in enumerate(studies, 1)}
    _close_abandoned_runs(lab)
    if min(jobs, len(studies)) < 2:
        for study in studies:
            announce(study, numbers[study], len(studies))
            run_study(lab, study)
        return studies

    lost = run_in_pool(lab, studies, jobs, lambda s: announce(s, numbers[s], len(studies)))
    for study in backlog(lab, lost) if lost else ():
        from dagster_taste.orchestration.stages import record_failure

        record_failure(lab, study, "The study's process died. It may have run out of memory.")
    _close_abandoned_runs(lab)
    return studies


def run_lock(lab: Lab, study: str) -> FileLock:
    """Held by the command that has the study in hand."""
    folder = lab.study_folder(study)
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / _RUN_LOCK)


def run_study(lab: Lab, study: str) -> None:
    # Another `taste run` may have the study in hand: wait for it rather than fit it twice.
    with run_lock(lab, study):
        if backlog(lab, [study]):
            from dagster_taste.orchestration.launch import materialise

            run_id = str(uuid.uuid4())
            note = lab.running / f"{lab.study_folder(study).name}.{run_id}"
            lab.running.mkdir(exist_ok=True)
            note.touch()
            materialise(lab, study, run_id)
            note.unlink()


def _close_abandoned_runs(lab: Lab) -> None:
    """A note whose study is in nobody's hand is of a run that Dagster still shows as started."""
    for note in lab.running.glob("*.*"):
        folder = lab.private / "studies" / note.stem
        with suppress(Timeout), FileLock(folder / _RUN_LOCK, blocking=False):
            if note.exists():
                from dagster_taste.orchestration.launch import close_run

                close_run(lab, note.suffix[1:])
                for draft in folder.glob(".*.draft"):
                    draft.unlink(missing_ok=True)
                note.unlink()
