"""Reading and writing one study's rows, on a caller's connection."""

from collections.abc import Mapping

import polars as pl

from dagster_taste import kinds
from dagster_taste.lab.warehouse.connection import Connection


def select(connection: Connection, table: str, study: str) -> pl.DataFrame:
    query = f"SELECT * EXCLUDE (study) FROM main.{table} WHERE study = ?"
    return connection.sql(query, params=[study]).pl()


def insert(connection: Connection, study: str, frames: Mapping[str, pl.DataFrame]) -> None:
    tables = kinds.tables()
    for name, frame in frames.items():
        if len(frame):
            connection.register("incoming", tables[name].frame(frame).to_arrow())
            query = f"INSERT INTO main.{name} BY NAME SELECT ? AS study, * FROM incoming"
            connection.execute(query, [study])
