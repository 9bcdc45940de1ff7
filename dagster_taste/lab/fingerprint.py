"""A checksum of a study's files and settings. With its model's version, it fixes the results."""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dagster_taste.atomic import replacing
from dagster_taste.lab.activity import checksum, signature
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import input_files
from dagster_taste.reading.parts import Part
from dagster_taste.reading.study_files import may_hold_data, place_in, study_files, unread_names
from dagster_taste.settings import LabSettings
from dagster_taste.studies.settings import Layers
from dagster_taste.text.spelling import folded

READING_VERSION = "6"
"""Raise it when the same files would be read or validated otherwise. Every study is run again."""


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(paths: Sequence[Path], settings: LabSettings) -> str:
    """Holds no dates and no absolute paths, so touching files or moving the lab refits nothing."""
    return _digest(settings.study_defaults, [_contents(path) for path in paths])


def part_fingerprint(layers: Layers, part: Part) -> str:
    return _digest(layers.lab, [layers.own, folded(part.label), part.checksum])


def files_checksum(path: Path) -> str:
    """Of the session files alone, whatever the study is called."""
    files = [(place_in(path, file), file_checksum(file)) for file in study_files(path)]
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()


def earlier_fingerprints(paths: Sequence[Path], settings: LabSettings) -> set[str]:
    """Those that each release so far would have given the same files and settings."""
    contents = [_contents(path) for path in paths]
    versions = map(str, range(1, int(READING_VERSION) + 1))
    return {_digest(settings.study_defaults, contents, version) for version in versions}


def fingerprints_as(path: Path, names: Iterable[str], settings: LabSettings) -> dict[str, str]:
    """The fingerprint that the study would have under each of these other names."""
    contents, own = _contents(path), path.name if path.is_dir() else path.stem

    def renamed(name: str) -> dict[str, str]:
        return {name + file.removeprefix(own) if x else file: x for file, x in contents.items()}

    return {name: _digest(settings.study_defaults, [renamed(name)]) for name in names}


def _digest(defaults: Mapping[str, Any], contents: object, version: str | None = None) -> str:
    parts = [version or READING_VERSION, defaults, contents]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def _contents(path: Path) -> dict[str, str]:
    try:
        read = {
            str(file.relative_to(path.parent)): file_checksum(file) for file in input_files(path)
        }
        # A session in a format that is not read can block the study. A photo changes nothing.
        return dict.fromkeys(filter(may_hold_data, unread_names(path)), "") | read
    except OSError as error:
        # Reading the study will report it; the other studies must go on.
        return {path.name: str(error)}


# Two edits within one tick of a file system's clock share a change time.
_TICK_NS = 2_500_000_000


def fingerprints(
    lab: Lab, studies: Mapping[str, Sequence[Path]], settings: LabSettings
) -> dict[str, str]:
    """Every study's fingerprint, reading only the files that may have changed since last time.

    A file's size and modification time can be kept through an edit. Its change time cannot.
    """
    known, cache = {}, lab.private / "fingerprints.json"
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_bytes())
    clock, common = _clock(lab), fingerprint([], settings)
    found, kept = {}, {}
    for study, paths in studies.items():
        marks = _marks(paths, common, clock)
        found[study] = known.get(marks or "") or fingerprint(paths, settings)
        if marks and (marks in known or marks == _marks(paths, common, clock)):
            kept[marks] = found[study]
    if kept != known:
        # It only saves time, so a full disk need not stop anything here.
        with suppress(OSError), replacing(cache) as draft:
            draft.write_text(json.dumps(kept))
    return found


def _clock(lab: Lab) -> os.stat_result | None:
    """A file changed just now, or None on a disk that keeps no true change times, such as FAT."""
    with suppress(OSError), tempfile.TemporaryFile(dir=lab.private) as probe:
        os.utime(probe.fileno(), (0, 0))
        now = os.fstat(probe.fileno())
        if abs(now.st_ctime - time.time()) < 3600:
            return now
    return None


def _marks(paths: Sequence[Path], common: str, clock: os.stat_result | None) -> str | None:
    """A checksum of the files' metadata, or None when that cannot vouch for their contents."""
    if clock is None:
        return None
    with suppress(OSError):
        for file in (file for path in paths for file in input_files(path)):
            seen = file.stat()
            recent = seen.st_ctime_ns > clock.st_ctime_ns - _TICK_NS
            if recent or seen.st_dev != clock.st_dev or not os.access(file, os.R_OK):
                return None
        return checksum([common, paths, signature(paths)])
    return None
