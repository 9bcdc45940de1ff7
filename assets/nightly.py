"""The nightly schedule, and the condition on which the digest follows its runs."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg

from dagster_taste.assets.naming import partition_key, run_request
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.runs import close_abandoned_runs, in_flight
from dagster_taste.assets.steps import using
from dagster_taste.errors import SettingsError, UsageError
from dagster_taste.lab.activity import last_change
from dagster_taste.lab.backlog import backlog, held_by_command
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.settings import Schedule
from dagster_taste.studies.settings import load_lab_settings


def nightly_schedule(lab: TasteLab, **options: Any) -> dg.ScheduleDefinition:
    def tick(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        with using(lab, context) as folder:
            # The digest would wait for them.
            close_abandoned_runs(folder, context.instance)
            ready = _ready(folder, in_flight(lab, context.instance))
        if not ready:
            yield dg.SkipReason("No study needs a run.")
        context.instance.add_dynamic_partitions(
            lab.prefixed("studies"), [*map(partition_key, ready)]
        )
        yield from (run_request(study, "nightly") for study in ready)

    def define(times: Schedule, note: str = "") -> dg.ScheduleDefinition:
        return dg.ScheduleDefinition(
            name=lab.prefixed("nightly"),
            cron_schedule=times.cron,
            execution_timezone=times.timezone,
            execution_fn=tick,
            description=f"{note}Runs the studies that are new, changed or failed.",
            **options,
        )

    try:
        return define(load_lab_settings(Lab(lab.folder).settings_file).schedule)
    except (SettingsError, UsageError, OSError, dg.DagsterInvalidDefinitionError) as error:
        # Raising would take the sensors, and the user's own definitions, down with it.
        note = f"On the default times, as those of lab.toml cannot be used ({error}). "
        warnings.warn(note, stacklevel=2)
        return define(Schedule(), note)


def after_the_runs_of(schedule: dg.ScheduleDefinition) -> dg.AutomationCondition:
    """True once for each of the schedule's ticks, when no study is being run any more."""
    condition: Any = dg.AutomationCondition
    tick = condition.cron_tick_passed(str(schedule.cron_schedule), str(schedule.execution_timezone))
    # `~tick` waits for one more evaluation, by when the schedule has queued its runs.
    return tick.since_last_handled() & ~tick & ~condition.any_deps_in_progress()


def _ready(lab: Lab, running: set[str]) -> list[str]:
    """Leaves out what is being run, and what is being copied, which the sensor will launch."""
    studies = inbox_studies(lab)
    at_rest = time.time() - load_lab_settings(lab.settings_file).settle_seconds
    return [
        study
        for study in backlog(lab)
        if study not in running and not held_by_command(lab, study)
        if study in studies and last_change(studies[study].paths) <= at_rest
    ]
