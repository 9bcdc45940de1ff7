"""Many studies' fingerprints, reading only the files that may have changed since last time.

A file's size and modification time can be kept through an edit. Its change time cannot: the
system sets it on every write, rename or touch.
"""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import input_files
from dagster_taste.settings import LabSettings

# Two edits within one tick of a file system's clock share a change time.
_TICK_NS = 2_500_000_000


def fingerprints(
    lab: Lab, studies: Mapping[str, Sequence[Path]], settings: LabSettings
) -> dict[str, str]:
    """What `fingerprint` gives for each. `studies` should be all that are worth remembering."""
    known, clock, common = _read(lab), _clock(lab), fingerprint([], settings)
    found, kept = {}, {}
    for study, paths in studies.items():
        marks = _marks(paths, common, clock)
        found[study] = known.get(marks or "") or fingerprint(paths, settings)
        if marks and (marks in known or marks == _marks(paths, common, clock)):
            kept[marks] = found[study]
    if kept != known:
        # It only saves time, so a full disk need not stop anything here.
        with suppress(OSError), replacing(_file(lab)) as draft:
            draft.write_text(json.dumps(kept))
    return found


def _file(lab: Lab) -> Path:
    return lab.private / "fingerprints.json"


def _read(lab: Lab) -> dict[str, str]:
    try:
        return json.loads(_file(lab).read_bytes())
    except (OSError, ValueError):
        return {}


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
    marks: list[object] = [common, *map(str, paths)]
    try:
        for file in (file for path in paths for file in input_files(path)):
            seen = file.stat()
            recent = seen.st_ctime_ns > clock.st_ctime_ns - _TICK_NS
            if recent or seen.st_dev != clock.st_dev or not os.access(file, os.R_OK):
                return None
            marks.append((file.name, seen.st_ino, seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns))
    except OSError:
        return None
    return hashlib.sha256(json.dumps(marks).encode()).hexdigest()
