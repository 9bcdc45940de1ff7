"""Dagster's SQLite event log, in the same files, at a fraction of the CPU."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy as db
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME


class KeptOpenEventLog(SqliteEventLogStorage):
    """Dagster's own opens the file, compiles its SQL and checkpoints anew for every event."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._engines: dict[str, db.Engine] = {}
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[db.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                # There is a file for each run, so only the latest stays open, and the index.
                if shard != INDEX_SHARD_NAME:
                    self._close(set(self._engines) - {INDEX_SHARD_NAME})
                    self._create(shard)
                engine = db.create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": 60}
                )
                if shard not in self._initialized_dbs:
                    self._initdb(engine)
                    self._initialized_dbs.add(shard)
                self._engines[shard] = engine
            with self._engines[shard].begin() as connection:
                yield connection

    @cached_property
    def _empty_shard(self) -> bytes:
        """Making one loads all of Dagster's migrations, so the next runs get copies."""
        with tempfile.TemporaryDirectory(prefix=".", dir=self._base_dir) as folder:
            file = Path(folder) / "empty"
            engine = db.create_engine(db.URL.create("sqlite", database=str(file)))
            self._initdb(engine)
            engine.dispose()
            return file.read_bytes()

    def _create(self, shard: str) -> None:
        path = Path(self.path_for_shard(shard))
        if not path.exists():
            draft = path.with_suffix(f".{os.getpid()}.draft")
            # A link never replaces a file that the UI has just made. Failing it, Dagster makes one.
            with suppress(OSError):
                draft.write_bytes(self._empty_shard)
                path.hardlink_to(draft)
                self._initialized_dbs.add(shard)
            draft.unlink(missing_ok=True)

    def dispose(self) -> None:
        self._close(set(self._engines))
        super().dispose()

    def _close(self, shards: set[str]) -> None:
        for shard in shards:
            self._engines.pop(shard).dispose()
