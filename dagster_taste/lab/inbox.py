"""The folders and files in the inbox."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from dagster_taste.lab.folder import Lab
from dagster_taste.reading.study_files import SETTINGS_FILE, SUFFIXES, study_files


def study_name(path: Path) -> str:
    name = path.name if path.is_dir() else path.stem
    # A file name need not be valid Unicode, but a stored name must be.
    return os.fsencode(name).decode(errors="backslashreplace")


def inbox_entries(lab: Lab, among: Collection[str] | None = None) -> dict[str, list[Path]]:
    """Each entry's folder or lone file. Two paths for a name clash."""
    studies: dict[str, list[Path]] = {}
    for path in sorted(lab.inbox.glob("*"), key=str):
        name = study_name(path)
        if (among is None or name in among) and _is_study(path):
            studies.setdefault(name, []).append(path)
    return studies


def forgotten(lab: Lab, studies: Collection[str]) -> list[str]:
    marks = set(lab.forgotten_mark("").parent.glob("*"))
    return [study for study in studies if marks and lab.forgotten_mark(study) in marks]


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


def entries_for(studies: Iterable[str]) -> set[str]:
    """The entries that could hold these studies. A part's name starts with its entry's."""
    return {name[:n] for name in studies for n, letter in enumerate(f"{name} ") if letter == " "}
