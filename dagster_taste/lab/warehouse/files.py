"""The private working database, and its published copy.

DuckDB admits no second process while one writes, and a reader blocks a writer. So writers take
turns on a file that nobody else opens, and readers get a copy that is never written.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock

from dagster_taste.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse import history, schema
from dagster_taste.lab.warehouse.connection import Connection, StorageError, connect, literal

_READING: ContextVar[tuple[Lab, Connection] | None] = ContextVar("reading", default=None)


@contextmanager
def reading(lab: Lab) -> Iterator[Connection]:
    """The working database, read-only. Writers wait meanwhile, so do nothing slow within it.

    Reads within a read share its connection, since opening one costs more than most queries.
    """
    if (outer := _READING.get()) and outer[0] == lab:
        yield outer[1]
        return
    with _complete(lab) as connection:
        token = _READING.set((lab, connection))
        try:
            yield connection
        finally:
            _READING.reset(token)


@contextmanager
def _complete(lab: Lab) -> Iterator[Connection]:
    """A lab from an earlier release first gains what is new."""
    with _locked(lab), connect(_working(lab)) as connection:
        schema.check_format(connection)
        if schema.is_complete(connection):
            yield connection
            return
    with writing(lab) as connection:
        yield connection


@contextmanager
def writing(lab: Lab) -> Iterator[Connection]:
    """One transaction on the working database, which is then published."""
    with _locked(lab):
        _refuse_newer(lab)
        with connect(_working(lab), write=True) as connection:
            schema.check_format(connection)
            connection.begin()
            schema.create_tables(connection)
            yield connection
            connection.execute("UPDATE taste.format SET revision = uuid()")
            connection.commit()
            connection.execute("CHECKPOINT")
            traces = schema.has_traces(connection)
        if traces:
            _rewrite(lab)
        _publish(lab)


def rewrite_without(lab: Lab, studies: Collection[str]) -> set[str]:
    """Removes some studies, and returns those whose history was rebuilt."""
    with _locked(lab):
        _revisions(lab)
        rebuilt = _rewrite(lab, studies)
        _publish(lab)
    return rebuilt


def _rewrite(lab: Lab, without: Collection[str] = ()) -> set[str]:
    """Copies the rows into a new file, since deleted ones linger in a database's free blocks."""
    rebuilt: set[str] = set()
    _checkpoint(lab)
    _wal_of(_draft(lab)).unlink(missing_ok=True)
    with replacing(_working(lab), _draft(lab)) as draft, connect(draft, write=True) as new:
        new.execute(f"ATTACH {literal(str(_working(lab)))} AS old (TYPE duckdb, READ_ONLY)")
        panels = {panel for study in without if (panel := history.panel_of(new, study, "old"))}
        # The panels' other history rows were made from the studies', and may name their people.
        schema.copy_without(new, "old", without, dict.fromkeys(history.BY_PANEL, panels))
        schema.create_tables(new)
        for panel in sorted(panels):
            # Not from lab.toml, where a mistake must not hold up an erasure.
            rebuilt |= history.rebuild(new, panel, *history.applied_aliases(new, panel, "old"))
        new.execute("UPDATE taste.format SET revision = uuid(), traces = false")
        new.execute("CHECKPOINT")
    return rebuilt


def recover(lab: Lab) -> None:
    """Refuses a newer format, and finishes a publication that a kill cut short."""
    _refuse_newer(lab)
    with _locked(lab):
        working, published = _revisions(lab)
        if working != published:
            _rewrite(lab)
            _publish(lab)


def _working(lab: Lab) -> Path:
    return lab.private / "working.duckdb"


def _draft(lab: Lab) -> Path:
    return lab.private / "draft.duckdb"


def _wal_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


@contextmanager
def _locked(lab: Lab) -> Iterator[None]:
    if not _working(lab).exists():
        _refuse_newer(lab)
    lab.create()
    with FileLock(lab.private / "warehouse.lock"):
        if not _working(lab).exists():
            _create_working(lab)
        yield


def _refuse_newer(lab: Lab) -> None:
    """Raises if a later release published the results. It makes no folder and takes no lock."""
    if lab.results.exists():
        with suppress(StorageError):
            _revision(lab.results)


def _create_working(lab: Lab) -> None:
    for database in (_working(lab), _draft(lab)):
        _wal_of(database).unlink(missing_ok=True)
    with replacing(_working(lab), _draft(lab)) as draft:
        if lab.results.exists():
            # A lab restored without its private folder must not be published over as empty.
            _revision(lab.results)
            shutil.copyfile(lab.results, draft)
        else:
            with connect(draft, write=True) as connection:
                schema.create_database(connection)
                connection.execute("CHECKPOINT")


def _revision(database: Path) -> str:
    with connect(database) as connection:
        schema.check_format(connection)
        return schema.revision(connection)


def _revisions(lab: Lab) -> tuple[str, str | None]:
    """Of the working and the published database; None when that needs replacing anyway."""
    working = _revision(_working(lab))
    try:
        published = _revision(lab.results)
    except StorageError:
        return working, None
    return working, None if _wal_of(lab.results).exists() else published


def _checkpoint(lab: Lab) -> None:
    """A copy takes only the file, so what a kill left in the log must be moved into it."""
    with connect(_working(lab), write=True) as connection:
        connection.execute("CHECKPOINT")


def _publish(lab: Lab) -> None:
    with replacing(lab.results, _draft(lab)) as draft:
        draft.touch(0o600)
        shutil.copyfile(_working(lab), draft)
        mode = 0o440
        # Whoever was let in stays let in.
        with suppress(OSError):
            earlier = lab.results.stat()
            mode = earlier.st_mode & 0o444
            os.chown(draft, -1, earlier.st_gid)
        draft.chmod(mode)
        # A log that an analyst's connection left would make the new file unopenable.
        _wal_of(lab.results).unlink(missing_ok=True)
