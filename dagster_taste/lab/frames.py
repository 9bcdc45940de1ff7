"""Rows in memory as a study in the inbox."""

import os
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import tomlkit
from filelock import FileLock

from dagster_taste.errors import UsageError
from dagster_taste.lab.delivery import deliver
from dagster_taste.lab.folder import Lab
from dagster_taste.settings import load_study_settings
from dagster_taste.study_files import SETTINGS_FILE


def add_study(
    lab: str | os.PathLike[str],
    study: str,
    rows: pl.DataFrame | Sequence[Mapping[str, Any]],
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Puts `rows` in the lab's inbox as `study`, for the sensor or `taste run` to analyse.

    `rows` has the columns of a session file, and `settings` the keys of study.toml. The study
    appears whole. The same call again changes nothing, and other rows replace the earlier ones,
    which are archived. A study that came from anywhere else is refused.
    """
    frame = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
    if frame.is_empty():
        raise UsageError(f"There are no rows for the study '{study}'.")
    folder = Lab.at(lab)
    # An asset that runs every night must not undo `taste forget`.
    if folder.forgotten_mark(study).exists():
        raise UsageError(f"'{study}' was forgotten. Only `taste run` can bring it back.")
    folder.create()
    # Always the same path, by which the inbox knows an earlier copy as this call's own.
    source = folder.private / "add_study"
    with FileLock(folder.private / "add_study.lock"):
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir()
        try:
            frame.rechunk().write_parquet(source / "rows.parquet")
            if settings:
                text = tomlkit.dumps(_given(settings), sort_keys=True)
                (source / SETTINGS_FILE).write_text(text, encoding="utf-8")
                load_study_settings(source / SETTINGS_FILE)
            deliver(folder, [source], study)
        finally:
            shutil.rmtree(source)


def _given(value: Any) -> Any:
    """TOML has no None: a setting that is None is left out."""
    if isinstance(value, Mapping):
        return {key: _given(item) for key, item in value.items() if item is not None}
    return [_given(item) for item in value] if isinstance(value, list | tuple) else value
