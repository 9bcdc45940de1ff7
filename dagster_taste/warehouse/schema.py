"""The stored format: its version, and its tables."""

from collections.abc import Mapping, Sequence

from dagster_taste.errors import TasteError
from dagster_taste.tables import TABLES
from dagster_taste.tables.declaration import STUDY, Column, text, whole
from dagster_taste.warehouse.connection import Connection, literal

# Raise this when a stored table changes, and upgrade older labs in `create_tables`.
# A new table or column needs neither.
FORMAT_VERSION = 1

_BOOKKEEPING = {
    "format": (
        "One row: how this database is laid out.",
        (
            whole("version", "The format's version."),
            text("revision", "Changes with every write, to tell whether a copy is current."),
        ),
    ),
    "fingerprints": (
        "One row per study: which files its status is about.",
        (STUDY, text("fingerprint", "A digest of the files, the settings and the model version.")),
    ),
    "histories": (
        "One row per study in a panel's history: what that history was built from.",
        (
            STUDY,
            text("panel", "The study's panel."),
            text("basis", "A digest of the panel's aliases and the method's version."),
            text("aliases", "The aliases that apply to this study's codes, as JSON."),
            text("trends", "A digest of its panelists' histories up to this study."),
            text("history", "A digest of the panel's whole history."),
        ),
    ),
}


class NewerFormatError(TasteError):
    """The lab was written by a later release."""


def check_format(connection: Connection) -> None:
    ((version,),) = connection.sql("SELECT version FROM taste.format").fetchall()
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"This lab's results are in format {version}, and this dagster-taste knows format "
            f"{FORMAT_VERSION}. Nothing was changed. Upgrade dagster-taste to use the lab."
        )


def revision(connection: Connection) -> str:
    return connection.sql("SELECT revision FROM taste.format").fetchall()[0][0]


def create_database(connection: Connection) -> None:
    connection.begin()
    connection.execute("CREATE SCHEMA taste")
    create_tables(connection)
    connection.execute("INSERT INTO taste.format VALUES (?, uuid())", [FORMAT_VERSION])
    connection.commit()


def copy_without(
    connection: Connection, source: str, study: str, panels: Mapping[str, str]
) -> None:
    """Fills an empty database from the attached `source`, with tables that we do not know too.

    `panels` has the tables from which a whole panel is left out as well.
    """
    connection.execute(f"COPY FROM DATABASE {source} TO results (SCHEMA)")
    tables = connection.execute(
        "SELECT schema_name, table_name, bool_or(column_name = 'study') FROM duckdb_columns() "
        "WHERE database_name = ? AND NOT internal GROUP BY ALL",
        [source],
    ).fetchall()
    for schema, table, by_study in tables:
        name = f'"{schema}"."{table}"'
        others = f"WHERE study IS DISTINCT FROM {literal(study)}" if by_study else ""
        if (panel := panels.get(f"{schema}.{table}")) is not None:
            others += f" AND panel <> {literal(panel)}"
        connection.execute(f"INSERT INTO results.{name} FROM {source}.{name} {others}")
    connection.execute("UPDATE results.taste.format SET revision = uuid()")


def stored_tables(connection: Connection) -> set[str]:
    return {name for (name,) in connection.sql("SHOW TABLES").fetchall()}


def create_tables(connection: Connection) -> None:
    """Adds the declared tables and columns that the database lacks."""
    stored = dict(
        connection.sql(
            "SELECT schema_name || '.' || table_name, list(column_name) FROM duckdb_columns() "
            "WHERE database_name = 'results' AND NOT internal GROUP BY ALL"
        ).fetchall()
    )
    declared: dict[str, tuple[str, Sequence[Column]]] = {
        **{f"taste.{name}": table for name, table in _BOOKKEEPING.items()},
        **{f"main.{t.name}": (t.description, t.stored_columns) for t in TABLES.values()},
    }
    for name, (description, columns) in declared.items():
        if name not in stored:
            _create(connection, name, description, columns)
            continue
        for column in (column for column in columns if column.name not in stored[name]):
            connection.execute(f'ALTER TABLE {name} ADD COLUMN "{column.name}" {column.type}')
            _comment(connection, name, column)


def _create(connection: Connection, name: str, description: str, columns: Sequence[Column]) -> None:
    listing = ", ".join(f'"{column.name}" {column.type}' for column in columns)
    connection.execute(f"CREATE TABLE {name} ({listing})")
    connection.execute(f"COMMENT ON TABLE {name} IS {literal(description)}")
    for column in columns:
        _comment(connection, name, column)


def _comment(connection: Connection, table: str, column: Column) -> None:
    comment = literal(column.description)
    connection.execute(f'COMMENT ON COLUMN {table}."{column.name}" IS {comment}')
