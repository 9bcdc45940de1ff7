"""Materialising a study in this process, as a run of the lab's Dagster instance."""

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import dagster as dg
import sqlalchemy.exc

from dagster_taste.errors import TasteError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.definitions import build_definitions
from dagster_taste.orchestration.instance import reused_instance
from dagster_taste.orchestration.naming import DEFAULT_NAME, Names, partition_key
from dagster_taste.orchestration.stages import record_failure

# The event log still gets everything.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@lru_cache(maxsize=1)
def panel_qa_job(lab: Lab) -> dg.JobDefinition:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)
        return build_definitions(lab.root).resolve_job_def(Names(DEFAULT_NAME).job)


@contextmanager
def history(lab: Lab) -> Iterator[dg.DagsterInstance]:
    """The lab's instance, with a failure of its storage as a message."""
    try:
        with warnings.catch_warnings(), reused_instance(lab) as instance:
            warnings.simplefilter("ignore", dg.PreviewWarning)
            yield instance
    except (sqlalchemy.exc.DBAPIError, sqlite3.Error) as error:
        raise TasteError(
            f"Could not write Dagster's history in {lab.dagster_home}: "
            f"{getattr(error, 'orig', error)}. Published results are intact. If the disk is "
            "full, make room and run again."
        ) from error


def close_run(lab: Lab, run_id: str) -> None:
    """Marks a run as failed whose process is gone, unless it had ended."""
    with history(lab) as instance:
        run = instance.get_run_by_id(run_id)
        if run and not run.is_finished:
            instance.report_run_failed(run, "The `taste run` that began this run was stopped.")


def materialise(lab: Lab, study: str, run_id: str | None = None) -> None:
    """Afterwards the warehouse says what became of the study."""
    names, key = Names(DEFAULT_NAME), partition_key(study)
    with history(lab) as instance:
        instance.add_dynamic_partitions(names.of("studies"), [key])
        result = panel_qa_job(lab).execute_in_process(
            _QUIET, instance=instance, partition_key=key, raise_on_error=False, run_id=run_id
        )
    if result.success:
        return
    failures = result.get_step_failure_events()
    causes = {error.cls_name for event in failures if (error := event.step_failure_data.error)}
    # Dagster turns Ctrl-C into a failed run, but the user meant to stop the other studies too.
    if causes & {"DagsterExecutionInterruptedError", "KeyboardInterrupt"} or not failures:
        raise KeyboardInterrupt
    # The results stand without their report, which `taste run` tries again.
    if all(event.step_key == names.asset("report").to_python_identifier() for event in failures):
        return
    # A failed check has recorded its own reason. Other steps may not have been able to.
    if "DagsterAssetCheckFailedError" not in causes:
        record_failure(lab, study, _reason(failures[0]))


def _reason(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    error = failure.error and (failure.error.cause or failure.error)
    return f"Unexpected {error.message.strip()}" if error else "The run failed."
