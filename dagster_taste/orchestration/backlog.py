"""Which studies need running, and running them. Dagster is imported only if there are any."""

from collections.abc import Callable, Sequence

from filelock import FileLock

from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.settings import load_lab_settings
from dagster_taste.warehouse.store import study_states


def backlog(lab: Lab, among: Sequence[str] | None = None) -> list[str]:
    """The studies in the inbox that are new, changed, or failed last time."""
    settings, states = load_lab_settings(lab.settings_file), study_states(lab)
    return [
        study
        for study, paths in inbox_studies(lab).items()
        if among is None or study in among
        if study not in states or not states[study].settles(fingerprint(paths, settings))
    ]


def run_backlog(
    lab: Lab, first: Sequence[str], announce: Callable[[str, int, int], None]
) -> list[str]:
    """Materialises the backlog, starting with the studies in `first`, and returns it."""
    studies = sorted(backlog(lab), key=lambda study: study not in first)
    for number, study in enumerate(studies, 1):
        announce(study, number, len(studies))
        folder = lab.study_folder(study)
        folder.mkdir(parents=True, exist_ok=True)
        # Another `taste run` may have the study in hand: wait for it rather than fit it twice.
        with FileLock(folder / "run.lock"):
            if backlog(lab, [study]):
                from dagster_taste.orchestration.launch import materialise

                materialise(lab, study)
    return studies
