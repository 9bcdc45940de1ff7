"""The lab's runs: which are under way, and what a failed one means for its study."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock, Timeout

from dagster_taste.assets.naming import COMMAND_TAG, PARTITION_TAG, STEPS
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import using
from dagster_taste.lab.backlog import RUN_LOCK, backlog, held_by_command
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.steps import record_failure

_Status = dg.DagsterRunStatus
_UNFINISHED = [s for s in _Status if s not in (_Status.SUCCESS, _Status.FAILURE, _Status.CANCELED)]


def in_flight(lab: TasteLab, instance: dg.DagsterInstance) -> set[str]:
    """The studies with a run queued or under way, whoever asked the deployment for it."""
    return {
        study
        for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
        # `taste run` starts its runs itself, and its lock says whether it is still alive.
        if run.status != _Status.STARTED or (run.remote_job_origin and COMMAND_TAG not in run.tags)
        if (study := _study(lab, run))
    }


def failure_sensor(lab: TasteLab, **options: Any) -> dg.SensorDefinition:
    def failed(context: dg.RunStatusSensorContext) -> None:
        run = context.dagster_run
        if (study := _study(lab, run)) and COMMAND_TAG not in run.tags:
            with using(lab, context) as folder:
                # A later run has the last word.
                same = dg.RunsFilter(tags={PARTITION_TAG: run.tags[PARTITION_TAG]})
                latest = next(r for r in context.instance.get_runs(same) if _study(lab, r))
                events = context.for_run_failure().get_step_failure_events()
                # A step that refused its work has recorded why, if that concerns the study.
                refused = any(event.step_failure_data.user_failure_data for event in events)
                if (
                    latest.run_id == run.run_id
                    and not refused
                    and not held_by_command(folder, study)
                ):
                    record_failed_run(folder, study, events)

    return dg.RunStatusSensorDefinition(
        name=lab.prefixed("failures"),
        run_status=_Status.FAILURE,
        run_status_sensor_fn=failed,
        description="Marks a study as failed when its run died before it could say so.",
        **options,
    )


def record_failed_run(lab: Lab, study: str, step_failures: Sequence[dg.DagsterEvent]) -> None:
    """Records why, unless the study is published or a failed check has given its own reason."""
    reason = "The run was cut short. Its process may have been killed, or have run out of memory."
    for failure in (event.step_failure_data for event in step_failures):
        if failure.error and failure.error.cls_name == "DagsterAssetCheckFailedError":
            return
        if failure.user_failure_data and failure.user_failure_data.description:
            reason = failure.user_failure_data.description
        elif failure.error:
            reason = f"Unexpected {(failure.error.cause or failure.error).message.strip()}"
    if backlog(lab, [study]):
        record_failure(lab, study, reason)
    else:
        logging.getLogger(__name__).warning("%s", reason)


def close_abandoned_runs(lab: Lab, instance: dg.DagsterInstance) -> list[Path]:
    """Marks as failed the runs of each `taste run` that was killed, and returns what they left."""
    notes = []
    for note in lab.running.glob("*.*"):
        folder = lab.private / "studies" / note.stem
        with suppress(Timeout), FileLock(folder / RUN_LOCK, blocking=False):
            if (run := instance.get_run_by_id(note.suffix[1:])) and not run.is_finished:
                instance.report_run_failed(run, "The `taste run` that began this run was stopped.")
            notes += [note, *folder.glob(".*.draft")]
    return notes


def _study(lab: TasteLab, run: dg.DagsterRun) -> str | None:
    """The study that a run is for, if it runs the lab's own assets."""
    steps = {*map(lab.asset_key, STEPS)}
    ours = run.job_name == lab.prefixed("panel_qa") or steps & {*(run.asset_selection or ())}
    return lab.study(run.tags[PARTITION_TAG]) if ours and PARTITION_TAG in run.tags else None
