"""A lab as Dagster definitions."""

import os
import warnings

import dagster as dg

from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.design_assets import design_assets
from dagster_taste.orchestration.executors import executor
from dagster_taste.orchestration.fit_assets import convergence_check, fit_asset
from dagster_taste.orchestration.naming import DEFAULT_NAME, Names
from dagster_taste.orchestration.nightly import digest_sensor, nightly_schedule
from dagster_taste.orchestration.report_assets import digest_asset, report_asset
from dagster_taste.orchestration.result_assets import result_assets
from dagster_taste.orchestration.sensor import inbox_sensor


def build_definitions(lab: str | os.PathLike[str], name: str = DEFAULT_NAME) -> dg.Definitions:
    """The lab under the prefix `name`. `taste run` and `taste ui` share the default one."""
    folder, names = Lab.at(lab), Names(name)
    with warnings.catch_warnings():
        # Checks by partition are in preview, which is ours to track, not the user's.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        builders = (design_assets, fit_asset, result_assets, report_asset)
        assets = [build(folder, names) for build in builders]
        gate = convergence_check(folder, names)
    job = dg.define_asset_job(
        names.job,
        selection=dg.AssetSelection.assets(*assets),
        description="Validates, fits, publishes and reports one study.",
    )
    digest = digest_asset(folder, names)
    digest_job = dg.define_asset_job(
        names.of("write_digest"), selection=[digest], description="Writes the digest."
    )
    return dg.Definitions(
        assets=[*assets, digest],
        asset_checks=[gate],
        jobs=[job, digest_job],
        sensors=[inbox_sensor(folder, names, job), digest_sensor(folder, names, digest_job)],
        schedules=[nightly_schedule(folder, names, job)],
    )


def code_location() -> dg.Definitions:
    """A code location that holds only the lab in TASTE_LAB, else ./lab."""
    return dg.Definitions.merge(
        build_definitions(os.environ.get("TASTE_LAB") or "lab"),
        dg.Definitions(executor=executor()),
    )
