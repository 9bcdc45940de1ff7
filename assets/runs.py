"""The lab's runs: which are under way, and what a failed one means for its study."""

import logging
from typing import Any

import dagster as dg

from dagster_taste.assets.naming import PARTITION_TAG
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import using
from dagster_taste.lab.folder import Lab
from dagster_taste.pipeline.backlog import backlog, held_by_command
from dagster_taste.pipeline.steps import record_failure

_Status = dg.DagsterRunStatus
_UNFINISHED = [s for s in _Status if s not in (_Status.SUCCESS, _Status.FAILURE, _Status.CANCELED)]


def in_flight(lab: TasteLab, instance: dg.DagsterInstance) -> set[str]:
    """The studies with a run queued or under way, whoever asked the deployment for it."""
    return {
        study
        for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
        # `taste run` starts its runs itself, and its lock says whether it is still alive.
        if run.status != _Status.STARTED or run.remote_job_origin
        if (study := _study(lab, run))
    }


def failure_sensor(lab: TasteLab, **options: Any) -> dg.SensorDefinition:
    def failed(context: dg.RunStatusSensorContext) -> None:
        run = context.dagster_run
        if study := _study(lab, run):
            with using(lab, context) as folder:
                # A later run has the last word.
                same = dg.RunsFilter(tags={PARTITION_TAG: run.tags[PARTITION_TAG]})
                latest = next(r for r in context.instance.get_runs(same) if _study(lab, r))
                if latest.run_id == run.run_id and not held_by_command(folder, study):
                    events = context.for_run_failure().get_step_failure_events()
                    record_failed_run(folder, study, events, context.dagster_event.message)

    return dg.RunStatusSensorDefinition(
        name=lab.prefixed("failures"),
        run_status=_Status.FAILURE,
        run_status_sensor_fn=failed,
        description="Marks a study as failed when its run died before it could say so.",
        **options,
    )


def record_failed_run(
    lab: Lab, study: str, step_failures: Any, otherwise: str | None = None
) -> None:
    """Records why, unless the study is published or a failed check has given its own reason."""
    reason = otherwise or "The run failed."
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


def _study(lab: TasteLab, run: dg.DagsterRun) -> str | None:
    """The study that a run is for, if it runs the lab's own assets."""
    ours = run.job_name == lab.prefixed("panel_qa") or any(
        asset.has_prefix([lab.name]) for asset in run.asset_selection or ()
    )
    return lab.study(run.tags[PARTITION_TAG]) if ours and PARTITION_TAG in run.tags else None
