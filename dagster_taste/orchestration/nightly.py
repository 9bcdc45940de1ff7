"""The nightly schedule, and the sensor that asks for the digest when the night's runs are over.

A run that waited for the others would hold a place in the queue that they may need.
"""

import datetime
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from pydantic import BaseModel

from dagster_taste.errors import SettingsError, TasteError
from dagster_taste.lab.activity import last_change
from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.orchestration.backlog import backlog
from dagster_taste.orchestration.in_flight import held_by_command, in_flight
from dagster_taste.orchestration.naming import Job, Names, partition_key, run_request
from dagster_taste.settings import Schedule, load_lab_settings

_NIGHT_TAG = "dagster-taste/night"
# Dagster creates a tick's runs one by one, and may never create one that it cannot launch.
_LONGEST_GAP_SECONDS = 600


class _Night(BaseModel):
    began: datetime.datetime
    due: list[str] = []
    requested: int = 0

    def tags(self, names: Names) -> dict[str, str]:
        return {_NIGHT_TAG: f"{names.prefix} {self.began.isoformat()}"}


def nightly_schedule(lab: Lab, names: Names, job: Job) -> dg.ScheduleDefinition:
    def tick(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        night = _Night(began=datetime.datetime.now(datetime.UTC))
        lab.create()
        try:
            night.due = backlog(lab)
            ready = _ready(lab, names, context, night.due)
            keys = [partition_key(study) for study in ready]
            if keys:
                context.instance.add_dynamic_partitions(names.of("studies"), keys)
            night.requested = len(keys)
        except TasteError as error:
            raise dg.Failure(f"No study can be launched: {error}") from error
        finally:
            # A night that could not start gets its digest too, which says why.
            with replacing(_night_file(lab, names)) as draft:
                draft.write_text(night.model_dump_json(), encoding="utf-8")
        for study in ready:
            yield run_request(study, "nightly", night.tags(names))
        if not ready:
            yield dg.SkipReason("No study needs a run. The digest follows.")

    def define(times: Schedule, note: str = "") -> dg.ScheduleDefinition:
        return dg.ScheduleDefinition(
            name=names.of("nightly"),
            job=job,
            cron_schedule=times.cron,
            execution_timezone=times.timezone,
            execution_fn=tick,
            description=f"{note}Runs the studies that are new, changed or failed.",
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )

    try:
        return define(load_lab_settings(lab.settings_file).schedule)
    except (SettingsError, OSError, dg.DagsterInvalidDefinitionError) as error:
        # Raising would take the sensors, and the user's own definitions, down with it.
        note = f"On the default times until {lab.settings_file} is mended ({error}). "
        warnings.warn(note, stacklevel=2)
        return define(Schedule(), note)


def digest_sensor(lab: Lab, names: Names, job: Job) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("after_nightly"),
        job=job,
        description="Asks for the digest once the nightly schedule's runs have ended.",
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def after_nightly(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        path = _night_file(lab, names)
        night = _Night.model_validate_json(path.read_bytes()) if path.exists() else None
        if night is None or night.began.isoformat() == context.cursor:
            return dg.SkipReason("No digest is due.")
        runs = context.instance.get_run_records(dg.RunsFilter(tags=night.tags(names)))
        latest = max([night.began, *(run.create_timestamp for run in runs)]).timestamp()
        if len(runs) < night.requested and time.time() - latest < _LONGEST_GAP_SECONDS:
            return dg.SkipReason("The night's runs are being queued.")
        running = in_flight(context.instance, names)
        if any(study in running or held_by_command(lab, study) for study in night.due):
            return dg.SkipReason("The night's runs have not all ended.")
        key = night.began.isoformat()
        return dg.SensorResult([dg.RunRequest(run_key=key)], cursor=key)

    return after_nightly


def _ready(
    lab: Lab, names: Names, context: dg.ScheduleEvaluationContext, due: list[str]
) -> list[str]:
    """Leaves out what is being run, and what is being copied, which the sensor will launch."""
    studies, running = inbox_studies(lab), in_flight(context.instance, names)
    at_rest = time.time() - load_lab_settings(lab.settings_file).settle_seconds
    return [
        study
        for study in due
        if study not in running and not held_by_command(lab, study)
        if last_change(studies.get(study, [])) <= at_rest
    ]


def _night_file(lab: Lab, names: Names) -> Path:
    return lab.private / f"{names.of('night')}.json"
