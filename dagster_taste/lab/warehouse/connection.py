"""Opening a database file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

from dagster_taste.errors import TasteError

Connection = duckdb.DuckDBPyConnection

_SPARE_ENGINES: list[Connection] = []
# An engine's threads do not survive a fork, and a child that inherits one crashes as it exits.
os.register_at_fork(before=_SPARE_ENGINES.clear)


class StorageError(TasteError):
    """A database could not be read or written."""


def literal(text: str) -> str:
    """`text` as SQL, for ATTACH and COMMENT, which take no parameters."""
    return str(duckdb.ConstantExpression(text))


def opened(path: Path) -> Connection:
    """A read-only connection on an engine of its own, for SQL that is not ours."""
    return _attached(_engine(), path, write=False)


@contextmanager
def connect(path: Path, *, write: bool = False) -> Iterator[Connection]:
    """A connection on a spare engine, since starting one takes longer than most queries."""
    try:
        engine = _SPARE_ENGINES.pop()
    except IndexError:
        engine = _engine()
    with explained(path), ExitStack() as on_failure:
        on_failure.enter_context(engine)
        with engine.cursor() as connection:
            yield _attached(connection, path, write)
        files = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL"
        for (name,) in engine.execute(files).fetchall():
            engine.execute(f"DETACH {name}")
        on_failure.pop_all()
    _SPARE_ENGINES.append(engine)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise StorageError(f"Could not use {path}: {error}") from error


def _engine() -> Connection:
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def _attached(connection: Connection, path: Path, write: bool) -> Connection:
    # DuckDB 1.x clients cannot open the default format of 2.0.
    options = "STORAGE_VERSION 'v1.0.0'" if write else "READ_ONLY"
    connection.execute("SET enable_progress_bar = false")
    # Attached, because connecting by path would share any connection that this process already
    # has to that path, and with it a file that has since been replaced.
    connection.execute(f"ATTACH {literal(str(path))} AS results (TYPE duckdb, {options})")
    connection.execute("USE results")
    return connection
