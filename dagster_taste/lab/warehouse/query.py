"""Queries over all studies: the index's, the digest's, and a user's own."""

from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import polars as pl

from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.connection import StorageError, connect, explained, opened
from dagster_taste.lab.warehouse.files import reading
from dagster_taste.lab.warehouse.record import verdicts_query
from dagster_taste.lab.warehouse.schema import check_format


class QueryResult(NamedTuple):
    columns: list[str]
    rows: list[tuple[object, ...]]


def results_file(lab: Lab) -> Path:
    if not lab.results.exists():
        raise StorageError(
            f"There are no results in {lab.root} yet. Publish some with `taste run PATH` or "
            "`taste demo`, or choose another lab with --lab."
        )
    return lab.results


def query(lab: Lab, sql: str) -> QueryResult:
    with explained(lab.results), opened(results_file(lab)) as connection:
        check_format(connection)
        # No other files, no network, and so no extension downloads.
        connection.execute("SET enable_external_access = false")
        try:
            relation = connection.sql(sql)
            if relation is None:
                return QueryResult([], [])
            return QueryResult(relation.columns, relation.fetchall())
        except duckdb.Error as error:
            raise UsageError(str(error)) from error


def published_rows(lab: Lab, table: str, studies: list[str] | None) -> pl.DataFrame:
    """A declared table's rows of these studies, or of all, with the `study` column."""
    with connect(results_file(lab)) as connection:
        check_format(connection)
        if studies is None:
            return connection.sql(f"FROM main.{table}").pl()
        query = f"FROM main.{table} WHERE study = ANY(?::VARCHAR[])"
        return connection.sql(query, params=[studies]).pl()


def publication_times(lab: Lab) -> dict[str, str]:
    """When each study that has results was published."""
    with reading(lab) as connection:
        rows = connection.sql("SELECT study, published_at FROM studies").fetchall()
    return {study: str(when) for study, when in rows if when}


def latest_study_with(lab: Lab, table: str) -> str | None:
    """Of those with rows in a declared table, the one that was published last."""
    with reading(lab) as connection:
        query = f"SELECT arg_max(study, published_at) FROM studies SEMI JOIN {table} USING (study)"
        return connection.sql(query).fetchall()[0][0]


_OVERVIEW = """
SELECT * FROM studies
JOIN taste.fingerprints USING (study)
LEFT JOIN (
    SELECT study, count(*) AS comparisons, count(*) FILTER (verdict = 'different') AS different
    FROM product_differences GROUP BY study
) USING (study)
ORDER BY status = 'published', coalesce(date, published_at::DATE) DESC, published_at DESC, study
"""


def overview(lab: Lab) -> list[dict[str, Any]]:
    """Each study's record: the unpublished first, then the latest tasted."""
    with reading(lab) as connection:
        return connection.sql(_OVERVIEW).pl().to_dicts()


def current_verdicts(lab: Lab) -> pl.DataFrame:
    """Every verdict as `decisions` has it, whether it is `bad`, and its row of `studies`."""
    with reading(lab) as connection:
        query = f"FROM ({verdicts_query()}) JOIN studies USING (study) ORDER BY ALL"
        return connection.sql(query).pl()


def decision_changes(lab: Lab) -> pl.DataFrame:
    """Those of the stored studies, with each revision's `cause`."""
    with reading(lab) as connection:
        return connection.sql(
            "SELECT c.*, cause FROM decision_changes c JOIN revisions USING (study, revision) "
            "SEMI JOIN studies USING (study) ORDER BY ALL"
        ).pl()
