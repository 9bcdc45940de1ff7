"""The one record of what is in `reports/`, and of what each entry there was made from.

An entry is a page or a folder of pages. It is current when its stamp is the one that its source
has now and its files exist, so what a kill or a deletion left is noticed without drawing it.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from dagster_taste.atomic import replacing
from dagster_taste.lab.activity import checksum
from dagster_taste.lab.folder import Lab

Pages = Iterable[tuple[str, str]]
"""Each page's path within its entry, which is empty for a lone page, and its HTML."""


class Manifest:
    """Entries are known by their path under `reports/`."""

    def __init__(self, lab: Lab) -> None:
        self._lab, self._file = lab, lab.private / "reports.json"
        self._entries: dict[str, tuple[str, list[str]]] = {}
        self._load()

    def write(self, entry: str, stamp: str, draw: Callable[[], Pages]) -> None:
        """Draws the entry and puts it in place whole, unless it is current."""
        if self._is_current(entry, stamp):
            return
        target, draft = self._lab.reports / entry, self._draft(entry)
        with self._lock(entry):
            self._load()
            if self._is_current(entry, stamp):
                return
            self._lab.reports.mkdir(mode=0o770, exist_ok=True)
            target.parent.mkdir(exist_ok=True)
            _remove(draft)
            pages = []
            for page, html in draw():
                (draft / page).parent.mkdir(parents=True, exist_ok=True)
                (draft / page).write_bytes(html.encode())
                pages.append(page)
            with self.editing():
                if target.is_dir():
                    _remove(target)
                draft.replace(target)
                self._entries[entry] = stamp, pages

    def keep_only(self, wanted: Iterable[str]) -> None:
        """While `editing`, removes all other entries, and lists those yet to be written."""
        kept = {entry: self._entries.get(entry, ("", [])) for entry in wanted}
        for entry in self._entries.keys() - kept.keys():
            self.remove(entry)
        self._entries = kept

    def remove(self, entry: str) -> None:
        _remove(self._lab.reports / entry)
        _remove(self._draft(entry))

    def _is_current(self, entry: str, stamp: str) -> bool:
        written, pages = self._entries.get(entry, ("", []))
        return written == stamp and all((self._lab.reports / entry / p).is_file() for p in pages)

    def _draft(self, entry: str) -> Path:
        # In the same folder, since a rename cannot cross to another disk.
        return self._lab.reports / f".{checksum([entry])}.draft"

    def _lock(self, entry: str) -> FileLock:
        return FileLock(self._lab.private / "report-locks" / checksum([entry]))

    def _load(self) -> None:
        self._entries = json.loads(self._file.read_bytes()) if self._file.exists() else {}

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Keeps other processes from the manifest, and then saves what has changed."""
        with self._lock(""):
            self._load()
            before = dict(self._entries)
            yield
            if self._entries != before:
                with replacing(self._file, self._file.with_suffix(".draft")) as draft:
                    draft.write_text(json.dumps(self._entries))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
