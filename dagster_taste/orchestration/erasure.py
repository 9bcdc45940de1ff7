"""Erasing a study in the lab's Dagster instance, whose events hold previews of its results.

Dagster has no public way to erase one partition, so this file alone uses its private modules.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import cast

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetKeyTable,
    SqlEventLogStorageTable,
)

from dagster_taste.assets.naming import DEFAULT_NAME, PARTITION_TAG, partition_key
from dagster_taste.lab.digests import digests_about
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.instance import lab_instance, lab_resource

# The values of an event's metadata.
_SHOWN = re.compile(r'"(?:md_str|text)": ("(?:[^"\\]|\\.)*")')


def erase_partition(lab: Lab, study: str) -> None:
    key, resource = partition_key(study), lab_resource(lab)
    with lab_instance(lab) as instance:
        instance.delete_dynamic_partition(resource.prefixed("studies"), key)
        own = instance.get_run_ids(dg.RunsFilter(tags={PARTITION_TAG: key}))
        for run_id in {
            *own,
            *_digest_runs(instance, resource.asset_key("digest"), digests_about(lab, study)),
        }:
            # The run goes last, so that after a kill it still leads to the rest.
            instance.event_log_storage.delete_events(run_id)
            with _log(instance).index_connection() as connection:
                checks = AssetCheckExecutionsTable
                connection.execute(checks.delete().where(checks.c.run_id == run_id))
            for shard in (lab.dagster_home / "history" / "runs").glob(f"{run_id}.db*"):
                shard.unlink(missing_ok=True)
            instance.run_storage.delete_run(run_id)
        _erase_runless(instance, key)
        _renew_copies(instance)
    # Deleted rows linger in SQLite's free pages and in its log.
    for name in ("runs.db", "runs/index.db", "runs/.db"):
        if (file := lab.dagster_home / "history" / name).exists():
            with closing(sqlite3.connect(file, timeout=60)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def studies_mentioning(lab: Lab, name: re.Pattern[str]) -> set[str]:
    """Those whose runs name somebody, perhaps from files that have since been corrected."""
    events = SqlEventLogStorageTable
    query = sqlalchemy.select(events.c.partition, events.c.event).where(
        events.c.partition.is_not(None)
    )
    with lab_instance(lab) as instance, _log(instance).index_connection() as connection:
        keys = {
            key
            for key, event in connection.execute(query)
            if any(name.search(json.loads(text)) for text in _SHOWN.findall(event))
        }
    return set(map(lab_resource(lab).study, keys))


def _digest_runs(
    instance: dg.DagsterInstance, digest: dg.AssetKey, pages: set[str]
) -> Iterator[str]:
    """The runs that wrote these digests."""
    cursor = None
    while (found := instance.fetch_materializations(digest, limit=1000, cursor=cursor)).records:
        cursor = found.cursor
        for record in found.records:
            shown = record.asset_materialization
            if (
                shown
                and "path" in shown.metadata
                and Path(str(shown.metadata["path"].value)).stem in pages
            ):
                yield record.run_id


def _log(instance: dg.DagsterInstance) -> SqlEventLogStorage:
    return cast(SqlEventLogStorage, instance.event_log_storage)


def _erase_runless(instance: dg.DagsterInstance, key: str) -> None:
    """The events by which `show_histories` told of the partition, which belong to no run."""
    events, log = SqlEventLogStorageTable, _log(instance)
    for opening in (log.index_connection(), log.run_connection("")):
        with opening as connection:
            connection.execute(
                events.delete().where(events.c.run_id == "", events.c.partition == key)
            )


def _renew_copies(instance: dg.DagsterInstance) -> None:
    """Dagster keeps a copy of each asset's last materialisation, which may have been erased."""
    for asset in instance.get_asset_keys([DEFAULT_NAME]):
        latest = next(iter(instance.fetch_materializations(asset, limit=1).records), None)
        with _log(instance).index_connection() as connection:
            connection.execute(
                AssetKeyTable.update()
                .where(AssetKeyTable.c.asset_key == asset.to_string())
                .values(
                    last_materialization=latest and dg.serialize_value(latest),
                    last_run_id=latest and latest.run_id,
                    cached_status_data=None,
                )
            )
