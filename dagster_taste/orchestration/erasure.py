"""Erasing a study from the lab's Dagster instance, whose events hold previews of its results."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

import dagster as dg
import sqlalchemy as db
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, AssetKeyTable

from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.launch import history
from dagster_taste.orchestration.metadata import escape
from dagster_taste.orchestration.naming import DEFAULT_NAME, Names, partition_key


def erase_history(lab: Lab, study: str) -> None:
    key = partition_key(study)
    with history(lab) as instance:
        instance.delete_dynamic_partition(Names(DEFAULT_NAME).of("studies"), key)
        own = instance.get_run_ids(dg.RunsFilter(tags={"dagster/partition": key}))
        for run_id in {*own, *_digests_naming(instance, study)}:
            # The run goes last, so that after a kill it still leads to the rest.
            instance.event_log_storage.delete_events(run_id)
            _erase_copies(instance, run_id)
            for shard in (lab.dagster_home / "history" / "runs").glob(f"{run_id}.db*"):
                shard.unlink(missing_ok=True)
            instance.run_storage.delete_run(run_id)
    # Deleted rows linger in SQLite's free pages and in its log.
    for name in ("runs.db", "runs/index.db"):
        if (file := lab.dagster_home / "history" / name).exists():
            with closing(sqlite3.connect(file, timeout=60)) as database:
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def _digests_naming(instance: dg.DagsterInstance, study: str) -> Iterator[str]:
    digest, row, cursor = Names(DEFAULT_NAME).asset("digest"), f"\n| {escape(study)} |", None
    while (page := instance.fetch_materializations(digest, limit=1000, cursor=cursor)).records:
        cursor = page.cursor
        for record in page.records:
            shown = record.asset_materialization
            if shown and any(row in str(entry.value) for entry in shown.metadata.values()):
                yield record.run_id


def _erase_copies(instance: dg.DagsterInstance, run_id: str) -> None:
    """Deleting a run leaves its checks, and each asset's copy of its last materialisation."""
    log = instance.event_log_storage
    if not isinstance(log, SqlEventLogStorage):
        return
    checks, assets = AssetCheckExecutionsTable, AssetKeyTable
    with log.index_connection() as connection:
        connection.execute(checks.delete().where(checks.c.run_id == run_id))
        connection.execute(assets.update().values(cached_status_data=None))
        copied = db.select(assets.c.asset_key).where(assets.c.last_materialization.contains(run_id))
        keys = connection.execute(copied).scalars().all()
    for key in keys:
        asset = dg.AssetKey.from_db_string(key)
        assert asset
        latest = instance.fetch_materializations(asset, limit=1).records
        with log.index_connection() as connection:
            connection.execute(
                assets.update()
                .where(assets.c.asset_key == key)
                .values(
                    last_materialization=dg.serialize_value(latest[0]) if latest else None,
                    last_run_id=latest[0].run_id if latest else None,
                )
            )
