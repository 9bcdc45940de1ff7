"""The stored format: its version, and its tables."""

import hashlib
from collections import deque
from collections.abc import Collection, Mapping
from typing import Any

from dagster_taste import kinds
from dagster_taste.errors import TasteError
from dagster_taste.lab.warehouse.connection import Connection, literal
from dagster_taste.lab.warehouse.record import begin_record
from dagster_taste.tables.declaration import STUDY, Column, View, text, whole

# Raise this when a stored table changes, and upgrade older labs in `create_tables`.
# A new table or column needs neither.
FORMAT_VERSION = 1

_BOOKKEEPING = {
    "taste.format": (
        "One row: how this database is laid out.",
        whole("version", "The format's version."),
        text("revision", "Changes with every write, to tell whether a copy is current."),
        Column("traces", "BOOLEAN", "Unless false, replaced rows may linger in the file."),
    ),
    "taste.fingerprints": (
        "One row per study: which files its status is about.",
        STUDY,
        text("fingerprint", "A checksum of files and settings, then any model version past 1."),
        text("split", "The setting by which its source is split, as JSON."),
    ),
    "taste.outbox": (
        "One row per notification. The lab's private folder says which have been sent.",
        STUDY,
        text("id", "The time at which it was written, and a random number."),
        text("title", "Its subject line."),
        text("body", "Its text."),
    ),
    "taste.histories": (
        "One row per study in a panel's history: what that history was built from.",
        STUDY,
        text("panel", "The study's panel."),
        text("basis", "A checksum of the panel's aliases and the method's version."),
        text("checksum", "Of that, and of the panel's studies up to the end of this one's day."),
        text("aliases", "The aliases that apply to this study's codes, as JSON."),
    ),
}
_COMPLETE: deque[tuple[str, tuple[str, ...]]] = deque(maxlen=4)


class NewerFormatError(TasteError):
    """The lab was written by a later release."""


def check_format(connection: Connection) -> None:
    ((version,),) = connection.sql("SELECT version FROM taste.format").fetchall()
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"This lab's results are in format {version}, and this dagster-taste knows format "
            f"{FORMAT_VERSION}. Nothing was changed. Upgrade dagster-taste to use the lab."
        )


def is_complete(connection: Connection) -> bool:
    """Whether nothing needs adding. A revision that was found so is not examined again."""
    key = revision(connection), tuple(kinds.tables())
    if key not in _COMPLETE and not additions(connection):
        _COMPLETE.append(key)
    return key in _COMPLETE


def revision(connection: Connection) -> str:
    return connection.sql("SELECT revision FROM taste.format").fetchall()[0][0]


def note_traces(connection: Connection) -> None:
    """After replacing rows: the file is then written afresh before it is published."""
    connection.execute("UPDATE taste.format SET traces = true")


def has_traces(connection: Connection) -> bool:
    stored = connection.sql("FROM taste.format")
    row = dict(zip(stored.columns, stored.fetchall()[0], strict=True))
    return row.get("traces") is not False


def create_database(connection: Connection) -> None:
    connection.begin()
    connection.execute("CREATE SCHEMA taste")
    create_tables(connection)
    connection.execute("INSERT INTO taste.format VALUES (?, uuid(), false)", [FORMAT_VERSION])
    connection.commit()


def copy_without(
    connection: Connection,
    source: str,
    studies: Collection[str],
    panels: Mapping[str, Collection[str]],
) -> None:
    """Fills an empty database from the attached `source`, with tables that we do not know too.

    `panels` has the tables from which whole panels are left out as well.
    """
    connection.execute(f"COPY FROM DATABASE {source} TO results (SCHEMA)")
    tables = connection.execute(
        "SELECT schema_name, table_name, bool_or(column_name = 'study') FROM duckdb_columns() "
        "SEMI JOIN duckdb_tables() USING (database_name, schema_name, table_name) "
        "WHERE database_name = ? AND NOT internal GROUP BY ALL",
        [source],
    ).fetchall()
    for schema, table, by_study in tables:
        name = f'"{schema}"."{table}"'
        without = {
            "study": studies if by_study else (),
            "panel": panels.get(f"{schema}.{table}", ()),
        }
        kept = " AND ".join(
            f"coalesce({column} NOT IN ({', '.join(map(literal, values))}), true)"
            for column, values in without.items()
            if values
        )
        connection.execute(
            f"INSERT INTO results.{name} FROM {source}.{name} WHERE {kept or 'true'}"
        )


def additions(connection: Connection) -> list[str]:
    """The statements that would add what is declared, and the database lacks."""
    stored = dict(
        connection.sql(
            "SELECT schema_name || '.' || table_name, list(column_name) FROM duckdb_columns() "
            "WHERE database_name = 'results' AND NOT internal GROUP BY ALL"
        ).fetchall()
    )
    declared: Any = {
        f"main.{n}": (t.description, *t.stored_columns) for n, t in kinds.tables().items()
    }
    statements = []
    for name, (description, *columns) in (_BOOKKEEPING | declared).items():
        new = {f'"{c.name}"': c for c in columns if c.name not in stored.get(name, ())}
        typed = [f"{quoted} {column.type}" for quoted, column in new.items()]
        if name in stored:
            statements += [f"ALTER TABLE {name} ADD COLUMN {column}" for column in typed]
        else:
            statements.append(f"CREATE TABLE {name} ({', '.join(typed)})")
            statements.append(f"COMMENT ON TABLE {name} IS {literal(description)}")
        statements += [
            f"COMMENT ON COLUMN {name}.{q} IS {literal(c.description)}" for q, c in new.items()
        ]
    return statements + [
        each for view in kinds.views().values() for each in _view(connection, view)
    ]


def _view(connection: Connection, view: View) -> list[str]:
    """The statements that would bring a view up to date, as when a kind is added."""
    version = hashlib.sha256(view.query.encode()).hexdigest()[:8]
    about = literal(f"{view.description} ({version})")
    current = f"FROM duckdb_views() WHERE database_name = 'results' AND comment = {about}"
    if connection.sql(current).fetchall():
        return []
    return [
        f"CREATE OR REPLACE VIEW main.{view.name} AS {view.query}",
        f"COMMENT ON VIEW main.{view.name} IS {about}",
        *(
            f'COMMENT ON COLUMN main.{view.name}."{column.name}" IS {literal(column.description)}'
            for column in view.stored_columns
        ),
    ]


def create_tables(connection: Connection) -> None:
    if statements := additions(connection):
        connection.execute(";".join(statements))
        begin_record(connection)
