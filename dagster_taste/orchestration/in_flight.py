"""Which of a lab's studies are being run."""

import time

import dagster as dg
from filelock import Timeout

from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.backlog import run_lock
from dagster_taste.orchestration.naming import PARTITION_TAG, Names, study_of

_Status = dg.DagsterRunStatus
_UNFINISHED = [s for s in _Status if s not in (_Status.SUCCESS, _Status.FAILURE, _Status.CANCELED)]
# A power cut leaves a run "started" for ever, which must not hold its study back for ever.
_LONGEST_RUN_SECONDS = 12 * 3600


def in_flight(instance: dg.DagsterInstance, names: Names) -> set[str]:
    """The studies with a run queued or under way, whoever asked the deployment for it."""
    studies = set()
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        key = run.tags.get(PARTITION_TAG)
        ours = run.job_name == names.job or any(
            asset.has_prefix([names.prefix]) for asset in run.asset_selection or ()
        )
        age = time.time() - record.update_timestamp.timestamp()
        lost = run.status != _Status.QUEUED and age > _LONGEST_RUN_SECONDS
        # `taste run` starts its runs itself, and its lock says whether it is still alive.
        by_command = run.status == _Status.STARTED and run.remote_job_origin is None
        if key and ours and not lost and not by_command:
            studies.add(study_of(key))
    return studies


def held_by_command(lab: Lab, study: str) -> bool:
    """Whether a `taste run` has the study in hand."""
    try:
        with run_lock(lab, study).acquire(blocking=False):
            return False
    except Timeout:
        return True
