"""Launches each study that is new or changed, once its files have come to rest."""

import time

import dagster as dg
from pydantic import BaseModel

from dagster_taste.analysis import MODEL_VERSION
from dagster_taste.errors import TasteError
from dagster_taste.lab.activity import digest, signature
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.orchestration.backlog import backlog
from dagster_taste.orchestration.in_flight import held_by_command, in_flight
from dagster_taste.orchestration.naming import Job, Names, partition_key, run_request
from dagster_taste.settings import load_lab_settings
from dagster_taste.study import listed
from dagster_taste.warehouse.store import study_states


class _Cursor(BaseModel):
    """Dagster stores it with every tick, so it holds nothing about the studies at rest."""

    seen: str = ""
    # Each study's signature, and when it was first seen. Our own clock, as a share's may be off.
    waiting: dict[str, tuple[str, float]] = {}


def inbox_sensor(lab: Lab, names: Names, job: Job) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("inbox"),
        job=job,
        description="Runs each new or changed study in the inbox, once its files stop changing.",
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        try:
            return _tick(lab, names, context)
        except (TasteError, OSError) as error:
            # A failed tick shows in the UI and to alerting, and the next one tries again.
            raise dg.Failure(f"No study can be launched: {error}") from error

    return inbox


def _tick(lab: Lab, names: Names, context: dg.SensorEvaluationContext) -> dg.SensorResult:
    before = _Cursor.model_validate_json(context.cursor or "{}")
    settings, studies = load_lab_settings(lab.settings_file), inbox_studies(lab)
    shared = signature([lab.settings_file]), MODEL_VERSION
    signatures = {study: digest([signature(paths), shared]) for study, paths in studies.items()}
    running = in_flight(context.instance, names)
    # A run that ends may leave work, if its files changed meanwhile.
    after = _Cursor(seen=digest([signatures, sorted(running), signature([lab.results])]))
    if not studies or (after.seen == before.seen and not before.waiting):
        return dg.SensorResult(skip_reason="Nothing in the inbox has changed.")

    due = backlog(lab, list(before.waiting) if after.seen == before.seen else None)
    states, now, requests = study_states(lab) if due else {}, time.time(), []
    for study in due:
        if study in running or study not in studies:
            continue
        # Files that failed would fail again. The nightly schedule gives them another try.
        if study in states and states[study].fingerprint == fingerprint(studies[study], settings):
            continue
        mark, since = before.waiting.get(study, ("", now))
        resting = mark == signatures[study]
        if resting and now - since >= settings.settle_seconds and not held_by_command(lab, study):
            # Dagster launches a key once, so a run that dies without a word is not repeated.
            requests.append(run_request(study, mark))
        else:
            after.waiting[study] = signatures[study], since if resting else now

    known = set(context.instance.get_dynamic_partitions(names.of("studies")))
    ready = (partition_key(study) for study in studies if study not in after.waiting)
    new = [key for key in ready if key not in known]
    idle = f"Waiting for {listed(after.waiting)} to settle." if after.waiting else "Nothing to run."
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else idle,
        dynamic_partitions_requests=[names.partitions.build_add_request(new)] if new else [],
        cursor=after.model_dump_json(),
    )
