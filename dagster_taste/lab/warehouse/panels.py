"""Reading panels' histories, and keeping them in step with lab.toml."""

import json
from dataclasses import dataclass

import polars as pl

from dagster_taste.analyses.history.queries import MEMBERS, PAGE_SOURCES
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.files import reading, writing
from dagster_taste.lab.warehouse.history import basis_of, rebuild
from dagster_taste.lab.warehouse.schema import note_traces
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.tables.history import NO_TRENDS

# An alert stands until its panelist recovers, or has left: attendance stops listing them.
_ALERTS = """
WITH turns AS (
    SELECT *, row_number() OVER (PARTITION BY panel, panelist ORDER BY date, study) AS turn
    FROM panelist_history
), runs AS (
    SELECT *, coalesce(max(turn) FILTER (alert IS NULL) OVER (PARTITION BY panel, panelist), 0)
        AS last_clear
    FROM turns
), members AS (
    SELECT panel, panelist FROM panel_attendance
    QUALIFY rank() OVER (PARTITION BY panel ORDER BY date DESC, study DESC) = 1
)
SELECT arg_min(study, turn) AS since, panelist, panel, arg_max(alert, turn) AS alert
FROM runs SEMI JOIN members USING (panel, panelist)
WHERE turn > last_clear GROUP BY panel, panelist ORDER BY panel, panelist
"""


@dataclass(frozen=True)
class HistoryEntry:
    """A study's panel, and a checksum of what the panel's history up to that study rests on."""

    panel: str
    checksum: str


def refresh_histories(lab: Lab) -> dict[str, set[str]]:
    """Rebuilds the histories that have other aliases by now. Returns what changed, by panel."""
    settings, changed = load_lab_settings(lab.settings_file), {}
    with reading(lab) as connection:
        members = f"({MEMBERS}) m LEFT JOIN taste.histories USING (study)"
        bases = connection.sql(f"SELECT DISTINCT m.panel, basis FROM {members}").fetchall()
    if behind := {p for p, basis in bases if basis != basis_of(settings.aliases_of(p))}:
        with writing(lab) as connection:
            note_traces(connection)
            for panel in sorted(behind):
                aliases = settings.aliases_of(panel)
                changed[panel] = rebuild(connection, panel, aliases, basis_of(aliases))
    return changed


def history_entries(lab: Lab) -> dict[str, HistoryEntry]:
    """The studies that are in a history, by date."""
    with reading(lab) as connection:
        rows = connection.sql(
            "SELECT study, h.panel, checksum FROM taste.histories h JOIN studies USING (study) "
            "ORDER BY date, study"
        ).fetchall()
    return {study: HistoryEntry(panel, checksum) for study, panel, checksum in rows}


def standing_alerts(lab: Lab) -> list[tuple[str, str, str, str]]:
    """The study in which each began, the panelist, the panel, and the latest sentence."""
    with reading(lab) as connection:
        return connection.sql(_ALERTS).fetchall()


def panel_tables(lab: Lab, panel: str) -> dict[str, pl.DataFrame]:
    """The panel's `studies`, history tables, lots and `flags`, by date and with `study`."""
    with reading(lab) as connection:
        return {
            name: connection.sql(
                f"SELECT * FROM {source} WHERE panel = ? ORDER BY date, study", params=[panel]
            ).pl()
            for name, source in PAGE_SOURCES.items()
        }


def trends(lab: Lab, study: str) -> pl.DataFrame:
    """Each panelist's history up to the study, by date, under the code that they have in it."""
    with reading(lab) as connection:
        query = "SELECT aliases FROM taste.histories WHERE study = ?"
        found = connection.execute(query, [study]).fetchall()
        if not found:
            return NO_TRENDS
        codes = connection.sql(
            "SELECT panelist AS code FROM panelist_performance WHERE study = ?", params=[study]
        ).pl()
        rows = connection.sql(
            "SELECT h.* EXCLUDE (study), r.discrimination AS standing FROM panelist_history h "
            "JOIN studies s USING (panel) "
            "LEFT JOIN standing_history r ON (r.study, r.panelist) = (h.study, h.panelist) "
            "WHERE s.study = ? AND (h.date, h.study) <= (s.date, s.study) ORDER BY h.date, h.study",
            params=[study],
        ).pl()
    people = codes.with_columns(panelist=pl.col("code").replace(json.loads(found[0][0])))
    own = rows.join(people, on="panelist", maintain_order="left")
    return own.with_columns(panelist="code").drop("code")


def drifting_products(lab: Lab) -> list[tuple[str, str, str]]:
    """For each alert on a product: the study in which it began, what it is about, and its text."""
    with reading(lab) as connection:
        return connection.sql("""
            SELECT study, product || ': ' || attribute, alert FROM product_history
            QUALIFY alert NOTNULL AND lag(alert) OVER (
                PARTITION BY panel, series, product, attribute ORDER BY date, study
            ) IS NULL ORDER BY ALL
        """).fetchall()
