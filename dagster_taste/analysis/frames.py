"""Rows in memory as a session file, so that they are read by the same rules as any other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from dagster_taste.errors import UsageError


def write_rows(rows: Any, folder: Path) -> Path:
    """Writes a Polars frame, a pandas frame or a list of dicts, and returns the file."""
    if hasattr(rows, "reset_index"):
        # pandas keeps labels in a named index, and lets a column mix text with numbers.
        named = rows.reset_index(drop=not any(rows.index.names)).rename(columns=str)
        rows = pl.from_pandas(
            named.astype({c: "string" for c in named if named[c].dtype == object})
        )
    is_frame = isinstance(rows, pl.DataFrame | pl.LazyFrame)
    frame = rows.lazy().collect() if is_frame else pl.DataFrame(rows, infer_schema_length=None)
    if frame.is_empty():
        raise UsageError("There are no rows.")
    frame.rechunk().write_parquet(folder / "rows.parquet")
    return folder / "rows.parquet"


def without_none(value: Any) -> Any:
    """TOML has no None: a setting that is None is left out."""
    if isinstance(value, Mapping):
        return {key: without_none(item) for key, item in value.items() if item is not None}
    return [without_none(item) for item in value] if isinstance(value, list | tuple) else value
