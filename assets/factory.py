"""A lab as Dagster definitions."""

import os
import warnings
from typing import Any

import dagster as dg

from dagster_taste.assets.analysis import convergence_check, design_assets, fit_asset
from dagster_taste.assets.inbox_sensor import inbox_sensor
from dagster_taste.assets.nightly import after_the_runs_of, nightly_schedule
from dagster_taste.assets.reports import digest_asset, report_asset
from dagster_taste.assets.resource import TableIOManager, TasteLab
from dagster_taste.assets.results import result_assets
from dagster_taste.assets.runs import failure_sensor
from dagster_taste.assets.verdict_checks import verdict_checks
from dagster_taste.errors import UsageError


def build_definitions(
    lab: str | os.PathLike[str] | TasteLab, name: str | None = None, **options: Any
) -> dg.Definitions:
    """The assets, checks, jobs, sensors, schedule and resources of one lab.

    Args:
        lab: The lab's folder, an `EnvVar` that holds it, or a `TasteLab`.
        name: The prefix of everything that it defines, as for `TasteLab`.
        **options: `group_name`, `owners`, `pool`, `retry_policy`, `autostart` and
            `reports_url`, as for `TasteLab`.

    Example:
        defs = dg.Definitions.merge(your_definitions, build_definitions("/data/lab"))
    """
    if not isinstance(lab, TasteLab):
        lab = TasteLab(lab, name, **options)
    elif name or options:
        raise UsageError("Give the name and the options to the TasteLab itself.")
    with warnings.catch_warnings():
        # Checks by partition are in preview, which is ours to track, not the user's.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        assets = [build(lab) for build in (design_assets, fit_asset, result_assets, report_asset)]
        gate, verdicts = convergence_check(lab), [each.spec.key for each in verdict_checks(lab)]
    about = "Validates, fits, publishes and reports one study."
    chosen = dg.AssetSelection.assets(*assets) - dg.AssetSelection.checks(*verdicts)
    job = dg.define_asset_job(lab.prefixed("panel_qa"), chosen, description=about)

    state = "RUNNING" if lab.options.autostart else "STOPPED"
    status = dg.DefaultSensorStatus[state]
    schedule = nightly_schedule(lab, job=job, default_status=dg.DefaultScheduleStatus[state])
    digest = digest_asset(lab, after_the_runs_of(schedule))
    return dg.Definitions(
        assets=[*assets, digest],
        asset_checks=[gate],
        jobs=[job, dg.define_asset_job(lab.prefixed("write_digest"), [digest])],
        sensors=[
            inbox_sensor(lab, job=job, default_status=status),
            failure_sensor(lab, default_status=status),
            dg.AutomationConditionSensorDefinition(
                lab.prefixed("digest"),
                target=[digest],
                default_status=status,
                minimum_interval_seconds=90,
                description="Asks for the digest once the nightly schedule's runs have ended.",
            ),
        ],
        schedules=[schedule],
        resources={lab.prefixed("lab"): lab, lab.prefixed("tables"): TableIOManager(lab=lab)},
    )
