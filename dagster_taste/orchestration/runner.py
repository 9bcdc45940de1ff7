"""What commands do to a lab and to its Dagster instance together.

Dagster takes seconds to import, so that waits until there is something for it to do.
"""

import json
import logging
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from dagster_taste.errors import TasteError
from dagster_taste.inference.process_group import ProcessGroup
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.steps import record_failure
from dagster_taste.lab.warehouse.panels import refresh_histories

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 5
_PARTS_WITH_RUNS = 8


def run_backlog(
    lab: Lab, among: Sequence[str] | None, announce: Callable[[str, int, int], None], jobs: int = 1
) -> list[str]:
    """Materialises the backlog, or only that `among` some studies, and returns it."""
    studies = backlog(lab, among)
    in_bulk = _older_parts(lab, studies)

    def starting(study: str) -> None:
        announce(study, studies.index(study) + 1, len(studies))

    if min(jobs, len(studies)) > 1:
        for study in backlog(lab, run_on_workers(lab, studies, jobs, starting, in_bulk)):
            record_failure(lab, study, "The study's process died. It may have run out of memory.")
    else:
        for study in studies:
            from dagster_taste.orchestration.launch import run_study

            starting(study)
            run_study(lab, study, study in in_bulk)
    if any(lab.running.glob("*.*")):
        from dagster_taste.orchestration.launch import clear_abandoned_runs

        clear_abandoned_runs(lab)
    if in_bulk:
        from dagster_taste.orchestration.launch import show_published

        show_published(lab, in_bulk)
    return studies


def _older_parts(lab: Lab, studies: Sequence[str]) -> list[str]:
    """The parts of each split entry that are due, but for its latest few."""
    parts: dict[str, list[str]] = {}
    for study, source in inbox_studies(lab, set(studies)).items():
        parts.setdefault(source.entry, []).append(study)
    return [study for own in parts.values() for study in own[:-_PARTS_WITH_RUNS]]


def apply_aliases(lab: Lab) -> list[str]:
    """Rebuilds the histories whose aliases have changed, and returns their panels."""
    changed = refresh_histories(lab)
    show_histories_of(lab, set().union(*changed.values()))
    return list(changed)


def show_histories_of(lab: Lab, studies: set[str]) -> None:
    if studies and lab.dagster_home.exists():
        from dagster_taste.assets.results import show_histories
        from dagster_taste.orchestration.instance import lab_instance, lab_resource

        with lab_instance(lab) as instance:
            show_histories(lab_resource(lab), lab, instance, studies)


def run_on_workers(
    lab: Lab,
    studies: Sequence[str],
    jobs: int,
    on_start: Callable[[str], None],
    in_bulk: Sequence[str] = (),
) -> list[str]:
    """Returns the studies whose worker died. `fork_server` is the other end of the pipes."""
    command = [sys.executable, "-P", "-m", "dagster_taste.orchestration.fork_server"]
    lost, errors = [], []
    with ProcessGroup() as group:
        server = group.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert server.stdin and server.stdout
        try:
            with server.stdin:
                json.dump([str(lab.root), studies, jobs, in_bulk], server.stdin)
            for kind, study, text in map(json.loads, server.stdout):
                if kind == "started":
                    on_start(study)
                elif kind == "log":
                    log.warning("%s: %s", study, text)
                elif kind == "lost":
                    lost.append(study)
                elif kind == "error":
                    errors.append(text)
            server.wait()
        except BaseException:
            # A moment for each run to record that it was interrupted.
            group.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                server.wait(_SECONDS_TO_STOP)
            raise
        finally:
            server.stdout.close()
    if errors or server.returncode:
        raise TasteError(errors[0] if errors else "The workers stopped early. Run again to go on.")
    return lost
