"""Rebuilding a panel's history from stored rows, inside a caller's transaction."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping

import polars as pl

from dagster_taste.analysis.history import PanelRecords, history_tables
from dagster_taste.tables.history import HISTORY_TABLES
from dagster_taste.warehouse.connection import Connection

HISTORY_VERSION = "1"
"""Raise it when the same stored results would give another history."""

BY_PANEL = (*(f"main.{table.name}" for table in HISTORY_TABLES), "taste.histories")

MEMBERS = """
SELECT study, panel, date FROM main.studies
WHERE kind = 'profile' AND panel IS NOT NULL AND date IS NOT NULL AND published_at IS NOT NULL
"""
_OURS = f"study IN (SELECT study FROM ({MEMBERS}) WHERE panel = $panel)"
_RECORDS = {
    "studies": f"SELECT study, date FROM main.studies WHERE {_OURS}",
    "measurements": f"SELECT * FROM main.panelist_measurements WHERE {_OURS}",
    "servings": f"""
        SELECT study, panelist, count(*) AS servings FROM (
            SELECT DISTINCT study, panelist, session, replicate, position, product
            FROM main.scores WHERE {_OURS}
        ) GROUP BY ALL""",
    "attributes": f"""
        SELECT * FROM (
            SELECT study, attribute, median(noise) AS noise
            FROM main.panelist_attributes WHERE {_OURS} GROUP BY ALL
        ) FULL JOIN (
            SELECT study, attribute, f AS discrimination_f
            FROM main.mam_anova WHERE term = 'product' AND {_OURS}
        ) USING (study, attribute) FULL JOIN (
            SELECT study, attribute, avg((verdict = 'different')::INT) AS share_different
            FROM main.product_differences WHERE {_OURS} GROUP BY ALL
        ) USING (study, attribute)""",
}


def basis_of(aliases: Mapping[str, str]) -> str:
    """All that a history depends on besides the stored rows."""
    return _digest(HISTORY_VERSION, sorted(aliases.items()))


def panel_of(connection: Connection, study: str, database: str = "results") -> str | None:
    """The panel in whose history the study is."""
    members = MEMBERS.replace("main.", f"{database}.main.")
    rows = connection.execute(f"SELECT panel FROM ({members}) WHERE study = ?", [study]).fetchall()
    return rows[0][0] if rows else None


def is_kept(connection: Connection, database: str = "results") -> bool:
    """False in a lab that was last written before there were histories."""
    query = (
        "SELECT 1 FROM duckdb_tables() "
        "WHERE database_name = ? AND schema_name = 'taste' AND table_name = 'histories'"
    )
    return bool(connection.execute(query, [database]).fetchall())


def applied_aliases(
    connection: Connection, panel: str, database: str
) -> tuple[dict[str, str], str]:
    """The aliases and the basis with which the panel's history was last built."""
    query = f"SELECT DISTINCT aliases, basis FROM {database}.taste.histories WHERE panel = ?"
    rows = connection.execute(query, [panel]).fetchall() if is_kept(connection, database) else []
    aliases = {code: name for used, _ in rows for code, name in json.loads(used).items()}
    return aliases, rows[0][1] if rows else ""


def rebuild(connection: Connection, panel: str, aliases: Mapping[str, str], basis: str) -> None:
    for table in BY_PANEL:
        connection.execute(f"DELETE FROM {table} WHERE panel = ?", [panel])
    # In a fixed order, so that the same rows give the same history to the last bit.
    records = PanelRecords(
        **{
            name: connection.sql(f"{query} ORDER BY ALL", params={"panel": panel}).pl()
            for name, query in _RECORDS.items()
        }
    )
    if records.studies.is_empty():
        return
    frames = history_tables(panel, records, aliases)
    marks = _marks(records, frames, aliases).with_columns(panel=pl.lit(panel), basis=pl.lit(basis))
    stored = {f"main.{name}": frame for name, frame in frames.items()}
    for table, frame in (stored | {"taste.histories": marks}).items():
        connection.register("incoming", frame.to_arrow())
        connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")


def _marks(
    records: PanelRecords, frames: Mapping[str, pl.DataFrame], aliases: Mapping[str, str]
) -> pl.DataFrame:
    """Digests by which pages that are behind are told without reading any history."""
    used: dict[str, dict[str, str]] = defaultdict(dict)
    for study, code in records.servings.select("study", "panelist").iter_rows():
        if code in aliases:
            used[study][code] = aliases[code]
    so_far: dict[str, str] = defaultdict(str)
    trends: dict[str, list[str]] = defaultdict(list)
    people = frames["panelist_history"]
    for (study, person), row in zip(
        people.select("study", "panelist").iter_rows(),
        people.drop("study").write_ndjson().split("\n"),
        strict=False,
    ):
        so_far[person] = _digest(so_far[person], row)
        trends[study].append(so_far[person])
    whole = _digest(*(frame.write_ndjson() for frame in frames.values()))
    return pl.DataFrame(
        [
            (study, json.dumps(used[study]), _digest(used[study], trends[study]), whole)
            for study in records.studies["study"]
        ],
        schema=["study", "aliases", "trends", "history"],
        orient="row",
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
