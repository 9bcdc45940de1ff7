"""Rebuilding a panel's history from stored rows, inside a caller's transaction."""

import datetime
import hashlib
import json
from collections.abc import Mapping

import polars as pl

from dagster_taste.analyses.history import history_tables
from dagster_taste.analyses.history.queries import MEMBERS, RECORDS
from dagster_taste.lab.activity import checksum
from dagster_taste.lab.warehouse.aliases import apply_aliases
from dagster_taste.lab.warehouse.connection import Connection
from dagster_taste.tables.history import HISTORY_TABLES, STANDING_HISTORY

HISTORY_VERSION = "5"
"""Raise it when the same stored results would give another history."""

BY_PANEL = (*(f"main.{table.name}" for table in HISTORY_TABLES), "taste.histories")


def basis_of(aliases: Mapping[str, str]) -> str:
    """All that a history depends on besides the stored rows."""
    return hashlib.sha256(
        json.dumps([HISTORY_VERSION, sorted(aliases.items())]).encode()
    ).hexdigest()[:24]


def panel_of(connection: Connection, study: str, database: str = "results") -> str | None:
    """The panel in whose history the study is."""
    members = MEMBERS.replace("main.", f"{database}.main.")
    rows = connection.execute(f"SELECT panel FROM ({members}) WHERE study = ?", [study]).fetchall()
    return rows[0][0] if rows else None


def applied_aliases(
    connection: Connection, panel: str, database: str
) -> tuple[dict[str, str], str]:
    """The aliases and the basis with which the panel's history was last built."""
    query = f"SELECT DISTINCT aliases, basis FROM {database}.taste.histories WHERE panel = ?"
    rows = connection.execute(query, [panel]).fetchall()
    aliases = {code: name for used, _ in rows for code, name in json.loads(used).items()}
    return aliases, rows[0][1] if rows else ""


def rebuild(connection: Connection, panel: str, aliases: Mapping[str, str], basis: str) -> set[str]:
    """Returns the studies whose rows of `panelist_history` have changed."""
    before = connection.sql("FROM main.panelist_history WHERE panel = ?", params=[panel]).pl()
    # Storing a study again deletes its attendance, so these counts are never stale.
    counted = connection.sql(
        "SELECT study, panelist, servings FROM main.panel_attendance SEMI JOIN "
        "(FROM taste.histories WHERE basis = ?) USING (study) WHERE attended AND panel = ?",
        params=[basis, panel],
    )
    connection.register("counted", counted.pl().to_arrow())
    checksums = _checksums(connection, panel, basis)
    since = _first_change(connection, panel, checksums)
    for table in BY_PANEL:
        kept = f"AND last_tasted >= DATE '{since}'" if table.endswith(STANDING_HISTORY.name) else ""
        connection.execute(f"DELETE FROM {table} WHERE panel = ? {kept}", [panel])
    connection.execute(
        f"DELETE FROM main.{STANDING_HISTORY.name} WHERE panel = ? "
        "AND NOT study = ANY(?::VARCHAR[])",
        [panel, list(checksums)],
    )
    used = apply_aliases(connection, sorted(checksums), aliases)
    # In a fixed order, so that the same rows give the same history to the last bit.
    records = {
        name: connection.sql(f"{query} ORDER BY ALL", params={"panel": panel}).pl()
        for name, query in RECORDS.items()
    }
    if records["studies"].is_empty():
        return set()
    frames = history_tables(panel, records, aliases, since)
    marks = pl.DataFrame(
        {
            "study": list(used),
            "aliases": list(map(json.dumps, used.values())),
            "checksum": [checksums[study][1] for study in used],
            "panel": panel,
            "basis": basis,
        }
    )
    stored = {f"main.{name}": frame for name, frame in frames.items()}
    for table, frame in (stored | {"taste.histories": marks}).items():
        connection.register("incoming", frame.to_arrow())
        connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
    after = frames["panelist_history"]
    new = after.join(before, on=after.columns, how="anti", nulls_equal=True)
    return set(new["study"])


def _checksums(
    connection: Connection, panel: str, basis: str
) -> dict[str, tuple[datetime.date, str]]:
    """Each study's date, and a checksum of all that the history rests on by that day's end."""
    days = connection.execute(
        "SELECT date, list(study ORDER BY study), "
        "list(concat(published_at, fingerprint) ORDER BY study) "
        f"FROM ({MEMBERS}) JOIN (SELECT study, published_at FROM main.studies) USING (study) "
        "JOIN taste.fingerprints USING (study) WHERE panel = ? GROUP BY date ORDER BY date",
        [panel],
    ).fetchall()
    found, latest = dict[str, tuple[datetime.date, str]](), basis
    for day, studies, stamps in days:
        latest = checksum([latest, day, studies, stamps])
        found |= dict.fromkeys(studies, (day, latest))
    return found


def _first_change(
    connection: Connection, panel: str, checksums: Mapping[str, tuple[datetime.date, str]]
) -> datetime.date:
    """Before this day, the stored history rests on what the present one does."""
    query = "SELECT study, checksum FROM taste.histories WHERE panel = ?"
    stored = dict(connection.execute(query, [panel]).fetchall())
    changed = (day for study, (day, new) in checksums.items() if stored.get(study) != new)
    return min(changed, default=datetime.date.max)
