"""Materialising a study in this process, as a run of the lab's Dagster instance."""

import uuid
import warnings
from collections.abc import Iterable
from functools import lru_cache

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)

from dagster_taste.assets.factory import build_definitions
from dagster_taste.assets.mirror import report_elsewhere
from dagster_taste.assets.naming import COMMAND_TAG, LOCATION, PARTITION_TAG, partition_key
from dagster_taste.assets.runs import close_abandoned_runs, record_failed_run
from dagster_taste.lab import steps
from dagster_taste.lab.backlog import backlog, run_lock
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import publication_times
from dagster_taste.orchestration.instance import lab_instance, lab_resource

# The event log still gets everything.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@lru_cache(maxsize=1)
def panel_qa_job(lab: Lab) -> dg.JobDefinition:
    resource = lab_resource(lab)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)
        here = dg.Definitions(executor=dg.in_process_executor)
        return dg.Definitions.merge(build_definitions(resource), here).resolve_job_def(
            resource.prefixed("panel_qa")
        )


def run_study(lab: Lab, study: str, in_bulk: bool = False) -> None:
    """Materialises the study if it needs it. Afterwards the warehouse says what became of it.

    One that is loaded `in_bulk` gets no Dagster run, which would cost more than its analysis.
    """
    # Another `taste run` may have the study in hand: wait for it rather than fit it twice.
    with run_lock(lab, study):
        if not backlog(lab, [study]):
            return
        if in_bulk:
            steps.run_all(lab, study)
            return
        run_id = str(uuid.uuid4())
        note = lab.running / f"{lab.study_folder(study).name}.{run_id}"
        lab.running.mkdir(exist_ok=True)
        note.touch()
        materialise(lab, study, run_id)
        note.unlink()


def materialise(lab: Lab, study: str, run_id: str | None = None) -> None:
    key, run_id = partition_key(study), run_id or str(uuid.uuid4())
    with lab_instance(lab) as instance:
        instance.add_dynamic_partitions(lab_resource(lab).prefixed("studies"), [key])
        job = panel_qa_job(lab)
        # Not `execute_in_process`, whose runs have no origin, and so are on no job's page.
        location = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
        run = instance.create_run_for_job(
            job,
            run_id=run_id,
            run_config=_QUIET,
            tags={PARTITION_TAG: key, COMMAND_TAG: "run"},
            remote_job_origin=RemoteJobOrigin(location, job.name),
        )
        result = execute_run(InMemoryJob(job), run, instance)
    if result.success:
        return
    failures = result.get_step_failure_events()
    causes = {error.cls_name for event in failures if (error := event.step_failure_data.error)}
    # Dagster turns Ctrl-C into a failed run, but the user meant to stop the other studies too.
    if causes & {"DagsterExecutionInterruptedError", "KeyboardInterrupt"} or not failures:
        raise KeyboardInterrupt
    record_failed_run(lab, study, failures)


def show_published(lab: Lab, studies: Iterable[str]) -> None:
    """Tells the lab's instance of studies that were loaded in bulk."""
    times = publication_times(lab)
    with lab_instance(lab) as instance:
        for study in (study for study in studies if study in times):
            report_elsewhere(lab_resource(lab), instance, study, times[study])


def clear_abandoned_runs(lab: Lab) -> None:
    with lab_instance(lab) as instance:
        for left in close_abandoned_runs(lab, instance):
            left.unlink(missing_ok=True)
