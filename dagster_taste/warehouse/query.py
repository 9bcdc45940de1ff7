"""Reading the published results, which takes no lock."""

from dataclasses import dataclass

import duckdb
import polars as pl

from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.warehouse.connection import StorageError, connect
from dagster_taste.warehouse.schema import check_format


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: list[tuple[object, ...]]


def query(lab: Lab, sql: str) -> QueryResult:
    if not lab.results.exists():
        raise StorageError(
            f"There are no results in {lab.root} yet. Publish some with `taste run PATH` or "
            "`taste demo`, or choose another lab with --lab."
        )
    with connect(lab.results) as connection:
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


def published_rows(lab: Lab, table: str, studies: list[str]) -> pl.DataFrame:
    """A declared table's rows of these studies, with the `study` column."""
    with connect(lab.results) as connection:
        check_format(connection)
        return connection.sql(
            f"FROM main.{table} WHERE study = ANY(?::VARCHAR[])", params=[studies]
        ).pl()
