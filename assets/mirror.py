"""Telling a Dagster instance of what was published, or forgotten, without a run of its own."""

import time
from collections.abc import Collection

import dagster as dg

from dagster_taste import kinds
from dagster_taste.assets.naming import STEPS, partition_key
from dagster_taste.assets.resource import TasteLab
from dagster_taste.lab.backlog import held_by_command
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.query import publication_times

PUBLISHED_AT = "published_at"
"""The key in the metadata of `results_database` that says which publication it is."""
# A sensor's tick is allowed a minute.
_SECONDS = 20


def mirror(
    lab: TasteLab, folder: Lab, instance: dg.DagsterInstance, running: Collection[str]
) -> bool:
    """Materialises each partition that is behind the lab, and says whether that is all done.

    The events hold no results, since `taste forget` does not reach another instance.
    """
    published, deadline, done = publication_times(folder), time.monotonic() + _SECONDS, True
    known = {*map(lab.study, instance.get_dynamic_partitions(lab.prefixed("studies")))}
    for study in sorted({*published, *known}):
        stamp, key = published.get(study, ""), partition_key(study)
        if stamp == (_shown(lab, instance, key) if study in known else ""):
            continue
        if study in running or held_by_command(folder, study) or time.monotonic() > deadline:
            done = False
            continue
        report_elsewhere(lab, instance, study, stamp)
    return done


def report_elsewhere(lab: TasteLab, instance: dg.DagsterInstance, study: str, stamp: str) -> None:
    """Materialises a study that was published at that time with no run here, or else is gone."""
    key = partition_key(study)
    instance.add_dynamic_partitions(lab.prefixed("studies"), [key])
    about = (
        "Published with no run of its own here." if stamp else "The lab no longer has this study."
    )
    tables = [name for name, table in kinds.tables().items() if not table.detail]
    # The database goes last, since its event says that the others have been told.
    steps = [name for name in STEPS if name not in ("digest", "results_database")]
    for name in (*steps, *tables, "results_database"):
        shown = {PUBLISHED_AT: stamp} if name == "results_database" else {}
        instance.report_runless_asset_event(
            dg.AssetMaterialization(lab.asset_key(name), about, shown, partition=key)
        )


def _shown(lab: TasteLab, instance: dg.DagsterInstance, key: str) -> object:
    own = dg.AssetRecordsFilter(lab.asset_key("results_database"), asset_partitions=[key])
    for record in instance.fetch_materializations(own, limit=1).records:
        stamp = record.asset_materialization and record.asset_materialization.metadata.get(
            PUBLISHED_AT
        )
        return stamp and stamp.value
    return ""
