"""Which studies the inbox holds."""

import os
from pathlib import Path

from dagster_taste.lab.folder import Lab
from dagster_taste.study_files import SETTINGS_FILE, SUFFIXES, study_files


def study_name(path: Path) -> str:
    name = path.name if path.is_dir() else path.stem
    # A file name need not be valid Unicode, but a stored name must be.
    return os.fsencode(name).decode(errors="backslashreplace")


def inbox_studies(lab: Lab) -> dict[str, list[Path]]:
    """Each study's folder or lone file. More than one path for a name is a clash."""
    studies: dict[str, list[Path]] = {}
    for path in sorted(lab.inbox.glob("*")):
        if _is_study(path):
            studies.setdefault(study_name(path), []).append(path)
    return studies


def input_files(path: Path) -> list[Path]:
    """The files that a study is read from: its session files, and its settings."""
    settings = path / SETTINGS_FILE
    return [*study_files(path), *([settings] if settings.is_file() else [])]


def _is_study(path: Path) -> bool:
    if path.name.startswith((".", "~$")):
        return False
    if path.is_dir():
        # A folder that was only just made is not yet a study with something wrong with it.
        return any(path.glob("[!.]*")) or not os.access(path, os.R_OK)
    return path.suffix.lower() in SUFFIXES
