"""Whether a study's files are being written, told without reading them."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from dagster_taste.reading.study_files import is_part_of_study


def signature(paths: Sequence[Path]) -> str:
    """Changes with any write, and never comes back, even when the contents do.

    A copy can keep an old modification time but not an old change time. Hidden files count,
    since rsync fills one before it renames it.
    """
    return checksum((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in _stats(paths))


def last_change(paths: Sequence[Path]) -> float:
    return max((stat.st_ctime for _, stat in _stats(paths)), default=0)


def checksum(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]


def _stats(paths: Sequence[Path]) -> list[tuple[str, os.stat_result]]:
    entries, stats = list(paths), []
    # What cannot be read is for the study's own run to report.
    for entry in entries:
        with suppress(OSError):
            if entry in paths or is_part_of_study(entry):
                entries += sorted(entry.iterdir())
    for entry in entries:
        with suppress(OSError):
            stats.append((entry.name, entry.stat()))
    return stats
