"""Launches each study that is new or changed, once its files have come to rest."""

import time
from typing import Any

import dagster as dg
from pydantic import BaseModel

from dagster_taste import kinds
from dagster_taste.assets.mirror import mirror
from dagster_taste.assets.naming import partition_key, run_request
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.runs import in_flight
from dagster_taste.assets.steps import using
from dagster_taste.lab.activity import checksum, signature
from dagster_taste.lab.backlog import backlog, held_by_command
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.notifications import send_waiting
from dagster_taste.lab.reports import refresh_reports
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.vanished import find_vanished, note_vanished
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import listed


class _Cursor(BaseModel):
    """Dagster stores it with every tick, so it holds nothing about the studies at rest."""

    seen: str = ""
    mirrored: str = ""
    # Each study's signature, and when it was first seen. Our own clock, as a share's may be off.
    waiting: dict[str, tuple[str, float]] = {}


def inbox_sensor(lab: TasteLab, **options: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=lab.prefixed("inbox"),
        description="Runs each new or changed study in the inbox, once its files stop changing.",
        minimum_interval_seconds=10,
        **options,
    )
    def inbox(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        # A failed tick shows in the UI and to alerting, and the next one tries again.
        with using(lab, context) as folder:
            return _tick(folder, lab, context)

    return inbox


def _tick(lab: Lab, resource: TasteLab, context: dg.SensorEvaluationContext) -> dg.SensorResult:
    before = _Cursor.model_validate_json(context.cursor or "{}")
    settings, studies = load_lab_settings(lab.settings_file), inbox_studies(lab)
    shared = signature([lab.settings_file]), [kind.model_version for kind in kinds.registered()]
    entries = {source.entry: source.paths for source in studies.values()}
    marks = {entry: checksum([signature(paths), shared]) for entry, paths in entries.items()}
    signatures = {study: marks[source.entry] for study, source in studies.items()}
    running = in_flight(resource, context.instance)
    # A run that ends may leave work, if its files changed meanwhile.
    after = _Cursor(seen=checksum([signatures, sorted(running), signature([lab.results])]))
    results = checksum([signature([lab.results])])
    if results == before.mirrored or (
        lab.results.exists() and mirror(resource, lab, context.instance, running)
    ):
        after.mirrored = results
    if not studies or (after.seen == before.seen and not before.waiting):
        cursor = after.model_dump_json() if after.mirrored != before.mirrored else None
        return dg.SensorResult(skip_reason="Nothing in the inbox has changed.", cursor=cursor)

    if (vanished := find_vanished(lab, time.time() - settings.settle_seconds)) is None:
        after.seen = ""
    elif vanished:
        note_vanished(lab, vanished)
        refresh_reports(lab, [*vanished.published, *vanished.unpublished][0])
        send_waiting(lab)
    due = backlog(lab, list(before.waiting) if after.seen == before.seen else None)
    states, now, requests = study_states(lab) if due else {}, time.time(), []
    for study in due:
        if study in running or study not in studies:
            continue
        # Files that failed would fail again. The nightly schedule gives them another try.
        failed = study in states and states[study].status == "failed"
        if failed and states[study].fingerprint == studies[study].fingerprint(settings):
            continue
        mark, since = before.waiting.get(study, ("", now))
        resting = mark == signatures[study]
        if resting and now - since >= settings.settle_seconds and not held_by_command(lab, study):
            # Dagster launches a key once, so a run that dies without a word is not repeated.
            requests.append(run_request(study, mark))
        else:
            after.waiting[study] = signatures[study], since if resting else now

    known = set(context.instance.get_dynamic_partitions(resource.prefixed("studies")))
    ready = (partition_key(study) for study in studies if study not in after.waiting)
    new = [key for key in ready if key not in known]
    idle = f"Waiting for {listed(after.waiting)} to settle." if after.waiting else "Nothing to run."
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else idle,
        dynamic_partitions_requests=[resource.partitions_def.build_add_request(new)] if new else [],
        cursor=after.model_dump_json(),
    )
