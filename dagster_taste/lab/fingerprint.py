"""A checksum of a study's files and settings. With its model's version, it fixes the results."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from dagster_taste.lab.inbox import input_files
from dagster_taste.settings import LabSettings

READING_VERSION = "1"
"""Raise it when the same files would be read or validated otherwise. Every study is run again."""


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(paths: Sequence[Path], settings: LabSettings) -> str:
    """Holds no dates and no absolute paths, so touching files or moving the lab refits nothing."""
    parts = [READING_VERSION, settings.study_defaults(), [_contents(path) for path in paths]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _contents(path: Path) -> dict[str, str]:
    try:
        return {
            str(file.relative_to(path.parent)): file_checksum(file) for file in input_files(path)
        }
    except OSError as error:
        # Reading the study will report it; the other studies must go on.
        return {path.name: str(error)}
