"""Where things are in a lab folder."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from dagster_taste.errors import UsageError


def local_path(folder: str | os.PathLike[str]) -> Path:
    # A Path has made one slash of a URL's two.
    if re.match(r"[A-Za-z][\w+.-]+:/", str(folder)):
        raise UsageError(f"A lab is a folder on a disk or a mounted share, and {folder} is a URL.")
    return Path(folder).expanduser()


@dataclass(frozen=True)
class Lab:
    root: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Self:
        root = local_path(folder).resolve()
        # DuckDB takes it for the start of a URL's query, and misplaces its log.
        if "?" in str(root):
            raise UsageError(f"A lab's path cannot hold a question mark, as {root} does.")
        return cls(root)

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def settings_file(self) -> Path:
        return self.root / "lab.toml"

    @property
    def results(self) -> Path:
        return self.root / "results.duckdb"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def private(self) -> Path:
        return self.root / ".taste"

    @property
    def archive(self) -> Path:
        return self.private / "archive"

    @property
    def dagster_home(self) -> Path:
        return self.private / "dagster"

    @property
    def running(self) -> Path:
        """A note for each Dagster run that `taste run` began and has not seen end."""
        return self.private / "running"

    def create(self) -> None:
        self.inbox.mkdir(parents=True, exist_ok=True)
        # Panelists' results are personal data. The group is left to the umask, for shared labs.
        self.private.mkdir(mode=0o770, exist_ok=True)

    def study_folder(self, study: str) -> Path:
        """A study's private folder, named by a checksum because its name is users' text."""
        return self.private / "studies" / hashlib.sha256(study.encode()).hexdigest()[:24]

    def forgotten_mark(self, study: str) -> Path:
        """The file that exists while the study is forgotten."""
        return self.private / "forgotten" / self.study_folder(study).name
