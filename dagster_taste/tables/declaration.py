"""How a table is declared. One declaration yields its schema, comments and documentation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import polars as pl

SqlType = Literal["VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"]

_POLARS_TYPES: dict[SqlType, pl.DataType] = {
    "VARCHAR": pl.String(),
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "TIMESTAMP": pl.Datetime("us"),
}


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    description: str


STUDY = Column("study", "VARCHAR", "The study's name.")


class Table:
    """A published table. Frames leave out the `study` column, which the warehouse puts first.

    A `detail` table has no Dagster asset of its own: it rides with the results database.
    An `append_only` one keeps its rows when a study is published again.
    """

    def __init__(
        self,
        name: str,
        description: str,
        key: tuple[str, ...],
        *columns: Column,
        detail: bool = False,
        append_only: bool = False,
    ) -> None:
        self.name, self.description, self.key, self.detail = name, description, key, detail

        self.append_only = append_only
        self.columns, self.stored_columns = columns, (STUDY, *columns)
        self.schema = pl.Schema({column.name: _POLARS_TYPES[column.type] for column in columns})

    def frame(self, rows: pl.DataFrame | Iterable[Mapping[str, Any]] = ()) -> pl.DataFrame:
        """`rows` in this table's columns and types; absent columns and NaN become NULL."""
        if not isinstance(rows, pl.DataFrame):
            rows = pl.DataFrame(list(rows), schema=self.schema)
        if rows.schema != self.schema:
            absent = [pl.lit(None).alias(name) for name in self.schema if name not in rows.columns]
            rows = rows.with_columns(absent).select(self.schema.names()).cast(self.schema)
        return rows.with_columns(pl.col(pl.Float64).fill_nan(None)) if len(rows) else rows

    def named(self, rows: pl.DataFrame | Iterable[Mapping[str, Any]]) -> dict[str, pl.DataFrame]:
        """The frame under this table's name, as `Results.tables` holds it."""
        return {self.name: self.frame(rows)}


class View(Table):
    """A table that is worked out from others whenever it is read."""

    def __init__(
        self, name: str, description: str, query: str, *columns: Column, by_study: bool = True
    ) -> None:
        super().__init__(name, description, (), *columns, detail=True)
        self.query = query
        if not by_study:
            self.stored_columns = columns


def declared_in(*modules: ModuleType) -> tuple[Table, ...]:
    return tuple(t for module in modules for t in vars(module).values() if isinstance(t, Table))


def text(name: str, description: str) -> Column:
    return Column(name, "VARCHAR", description)


def whole(name: str, description: str) -> Column:
    return Column(name, "BIGINT", description)


def number(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description)


def interval(name: str, description: str) -> tuple[Column, ...]:
    """An estimate and the two ends of its interval."""
    prefix = "" if name == "estimate" else f"{name}_"
    return (
        number(name, description),
        number(f"{prefix}lo", f"Low end of the central 95% interval of {name}."),
        number(f"{prefix}hi", f"High end of the central 95% interval of {name}."),
    )
