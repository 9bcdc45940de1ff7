"""Opening a database file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from dagster_taste.errors import TasteError

Connection = duckdb.DuckDBPyConnection


class StorageError(TasteError):
    """A database could not be read or written."""


def literal(text: str) -> str:
    """`text` as SQL, for ATTACH and COMMENT, which take no parameters."""
    return str(duckdb.ConstantExpression(text))


def opened(path: Path, *, write: bool = False) -> Connection:
    """A connection for the caller to close."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    # DuckDB 1.x clients cannot open the default format of 2.0.
    options = "STORAGE_VERSION 'v1.0.0'" if write else "READ_ONLY"
    connection.execute("SET enable_progress_bar = false")
    # Attached, because connecting by path would share any connection that this process already
    # has to that path, and with it a file that has since been replaced.
    connection.execute(f"ATTACH {literal(str(path))} AS results (TYPE duckdb, {options})")
    connection.execute("USE results")
    return connection


@contextmanager
def connect(path: Path, *, write: bool = False) -> Iterator[Connection]:
    """A connection whose errors name the file."""
    with explained(path), opened(path, write=write) as connection:
        yield connection


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise StorageError(f"Could not use {path}: {error}") from error
