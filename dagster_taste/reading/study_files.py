"""Which files make up a study."""

from collections.abc import Iterator
from pathlib import Path

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")
_OTHER_DATA = (".numbers", ".xlsb", ".sav", ".dta", ".rds", ".dat", ".json", ".zip", ".gz", "")
SETTINGS_FILE = "study.toml"
TRUTH_FILE = "truth.json"
"""What `taste simulate` writes beside a study. It is never read."""
NOT_COPIED_FILE = ".not-copied"
"""In an inbox's copy of a study, the names of what the original held besides, one to a line."""


def study_files(path: Path) -> list[Path]:
    """The data files in a study's folder and its sub-folders, or the lone file itself, sorted."""
    return [entry for entry in _visible(path) if _is_data(entry)]


def unread_names(path: Path) -> list[str]:
    """What else the folder holds, which the user should hear is not read."""
    unread = {place_in(path, entry) for entry in _visible(path) if not _is_data(entry)}
    if (path / NOT_COPIED_FILE).is_file():
        unread.update((path / NOT_COPIED_FILE).read_text(encoding="utf-8").splitlines())
    return sorted(unread - {SETTINGS_FILE, TRUTH_FILE, "ballots.html", "labels.html"})


def may_hold_data(name: str) -> bool:
    """Whether an unread file, or folder, could be a session in another format."""
    return Path(name).suffix.lower() in _OTHER_DATA


def place_in(path: Path, file: Path) -> str:
    """A file's path within its study, as valid Unicode."""
    place = file.name if file == path else file.relative_to(path).as_posix()
    return place.encode(errors="surrogateescape").decode(errors="backslashreplace")


def is_part_of_study(folder: Path) -> bool:
    """Whether a sub-folder is read. A link may lead anywhere, and a study or a lab stands alone."""
    own = (SETTINGS_FILE, ".taste", "inbox")
    return (
        folder.is_dir() and not folder.is_symlink() and not any((folder / n).exists() for n in own)
    )


def _visible(path: Path) -> Iterator[Path]:
    for entry in sorted(path.iterdir()) if path.is_dir() else [path]:
        if entry.name.startswith((".", "~$", "__MACOSX")) or (entry / ".taste").exists():
            continue
        yield from _visible(entry) if is_part_of_study(entry) else [entry]


def _is_data(entry: Path) -> bool:
    return entry.is_file() and entry.suffix.lower() in SUFFIXES
