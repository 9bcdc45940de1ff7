"""What commands do to a lab and to its Dagster instance together.

Dagster takes seconds to import, so that waits until there is something for it to do.
"""

from collections.abc import Callable, Sequence

from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import forgotten
from dagster_taste.orchestration.workers import run_on_workers
from dagster_taste.pipeline.backlog import backlog
from dagster_taste.pipeline.forget import forget_study
from dagster_taste.pipeline.steps import record_failure
from dagster_taste.warehouse.panels import refresh_histories
from dagster_taste.warehouse.store import study_states


def run_backlog(
    lab: Lab, first: Sequence[str], announce: Callable[[str, int, int], None], jobs: int = 1
) -> list[str]:
    """Materialises the backlog, `jobs` at once and starting with `first`, and returns it."""
    studies = sorted(backlog(lab), key=lambda study: study not in first)

    def starting(study: str) -> None:
        announce(study, studies.index(study) + 1, len(studies))

    if min(jobs, len(studies)) > 1:
        for study in backlog(lab, run_on_workers(lab, studies, jobs, starting)):
            record_failure(lab, study, "The study's process died. It may have run out of memory.")
    else:
        for study in studies:
            from dagster_taste.orchestration.launch import run_study

            starting(study)
            run_study(lab, study)
    if any(lab.running.glob("*.*")):
        from dagster_taste.orchestration.launch import close_abandoned_runs

        close_abandoned_runs(lab)
    return studies


def apply_aliases(lab: Lab) -> list[str]:
    """Rebuilds the histories whose aliases have changed, and returns their panels."""
    changed = refresh_histories(lab)
    _show_histories(lab, set().union(*changed.values()))
    return list(changed)


def forget(lab: Lab, study: str) -> None:
    def erase_runs() -> None:
        if lab.dagster_home.exists():
            from dagster_taste.orchestration.erasure import erase_partition

            erase_partition(lab, study)

    _show_histories(lab, forget_study(lab, study, erase_runs))


def finish_forgetting(lab: Lab) -> None:
    """Repeats each `taste forget` that was cut short."""
    for study in forgotten(lab, study_states(lab)):
        forget(lab, study)


def _show_histories(lab: Lab, studies: set[str]) -> None:
    if studies and lab.dagster_home.exists():
        from dagster_taste.assets.results import show_histories
        from dagster_taste.orchestration.instance import lab_instance, lab_resource

        with lab_instance(lab) as instance:
            show_histories(lab_resource(lab), lab, instance, studies)
