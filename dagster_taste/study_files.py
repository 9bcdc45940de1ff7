"""Which files make up a study."""

from pathlib import Path

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")
SETTINGS_FILE = "study.toml"
TRUTH_FILE = "truth.json"
"""What `taste simulate` writes beside a study. It is never read."""


def study_files(path: Path) -> list[Path]:
    """The data files of a study folder, or the lone file itself, sorted."""
    return [entry for entry in _visible(path) if _is_data(entry)]


def unread_entries(path: Path) -> list[Path]:
    """Sub-folders and files of other types, which the user should hear are not read."""
    return [
        e for e in _visible(path) if not _is_data(e) and e.name not in (SETTINGS_FILE, TRUTH_FILE)
    ]


def _visible(path: Path) -> list[Path]:
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    return [entry for entry in entries if not entry.name.startswith((".", "~$"))]


def _is_data(entry: Path) -> bool:
    return entry.is_file() and entry.suffix.lower() in SUFFIXES
