"""Giving people their aliases in all of a study's tables, so that every table joins every other."""

from collections.abc import Iterable, Mapping

import polars as pl

from dagster_taste import kinds
from dagster_taste.lab.warehouse.connection import Connection
from dagster_taste.tables.history import HISTORY_TABLES
from dagster_taste.tables.records import PANELIST_CODES
from dagster_taste.tables.revisions import RECORD


def people_query() -> str:
    """Each study's panelists, by their name in the tables and their code in the files."""
    tables = [kind.rows for kind in kinds.registered()] + [each.table for each in kinds.verdicts()]
    names = sorted({table.name for table in tables if "panelist" in table.schema})
    every = " UNION ".join(f"SELECT study, panelist FROM main.{name}" for name in names)
    return (
        f"SELECT study, panelist, coalesce(code, panelist) AS code FROM ({every}) "
        "LEFT JOIN main.panelist_codes USING (study, panelist) WHERE panelist IS NOT NULL"
    )


def apply_aliases(
    connection: Connection, studies: Iterable[str], aliases: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """Renames the studies' panelists, or names them back, and returns the aliases that each uses.

    Two codes of one study that have the same alias keep their own rows, and so their codes.
    """
    used: dict[str, dict[str, str]] = {study: {} for study in studies}
    renamed = "SELECT 1 FROM main.panelist_codes WHERE study = ANY(?::VARCHAR[]) LIMIT 1"
    if not (aliases or connection.execute(renamed, [list(used)]).fetchall()):
        return used
    people = pl.DataFrame(
        connection.execute(
            f"{people_query()} AND study = ANY(?::VARCHAR[]) ORDER BY ALL", [list(used)]
        ).fetchall(),
        dict.fromkeys(("study", "panelist", "code"), pl.String),
        orient="row",
    ).with_columns(name=pl.col("code").replace(dict(aliases)))
    for study, _, code, name in people.filter(pl.col("name") != pl.col("code")).rows():
        used[study][code] = name
    alone = pl.col("code").n_unique().over("study", "name") == 1
    people = people.with_columns(name=pl.when(alone).then("name").otherwise("code"))
    if people["name"].equals(people["panelist"]):
        return used
    connection.register("people", people.to_arrow())
    for table in kinds.tables().values():
        if "panelist" in table.schema and table not in (*HISTORY_TABLES, *RECORD, PANELIST_CODES):
            connection.execute(
                f"UPDATE main.{table.name} t SET panelist = p.name FROM people p "
                "WHERE t.study = p.study AND t.panelist = p.panelist AND p.name <> p.panelist"
            )
    connection.execute("DELETE FROM main.panelist_codes WHERE study IN (SELECT study FROM people)")
    connection.execute(
        "INSERT INTO main.panelist_codes BY NAME "
        "SELECT study, name AS panelist, code FROM people WHERE name <> code"
    )
    return used
