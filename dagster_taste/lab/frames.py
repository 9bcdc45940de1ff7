"""Rows in memory as a study in the inbox."""

import os
import shutil
from collections.abc import Mapping
from typing import Any

import tomlkit
from filelock import FileLock

from dagster_taste.analysis.frames import without_none, write_rows
from dagster_taste.analysis.settings import read_toml, study_settings
from dagster_taste.errors import UsageError
from dagster_taste.lab.delivery import deliver
from dagster_taste.lab.folder import Lab
from dagster_taste.study_files import SETTINGS_FILE


def add_study(
    lab: str | os.PathLike[str],
    study: str,
    rows: Any,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Puts rows in a lab's inbox as a study, for the sensor or `taste run` to analyse.

    The study appears whole. The same call again changes nothing, and other rows replace the
    earlier ones, which are archived. A study that came from anywhere else is refused.

    Args:
        lab: The lab's folder.
        study: The study's name.
        rows: A Polars or pandas frame, or a list of dicts, with the columns of a session file.
        settings: The keys of study.toml.

    Example:
        add_study("/data/lab", "march", ballots, {"scale": [0, 10]})
    """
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
            write_rows(rows, source)
            if settings:
                text = tomlkit.dumps(without_none(settings), sort_keys=True)
                (source / SETTINGS_FILE).write_text(text, encoding="utf-8")
                study_settings(read_toml(source / SETTINGS_FILE))
            deliver(folder, [source], study)
        finally:
            shutil.rmtree(source)
