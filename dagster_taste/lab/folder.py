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


@dataclass(unsafe_hash=True)
class Lab:
    root: Path

    def __post_init__(self) -> None:
        self.inbox = self.root / "inbox"
        self.settings_file = self.root / "lab.toml"
        self.results = self.root / "results.duckdb"
        self.reports = self.root / "reports"
        self.private = self.root / ".taste"
        self.archive = self.private / "archive"
        self.dagster_home = self.private / "dagster"
        # A note for each Dagster run that `taste run` began and has not seen end.
        self.running = self.private / "running"

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Self:
        root = local_path(folder).resolve()
        # DuckDB takes it for the start of a URL's query, and misplaces its log.
        if "?" in str(root):
            raise UsageError(f"A lab's path cannot hold a question mark, as {root} does.")
        return cls(root)

    @classmethod
    def chosen(cls, given: str | os.PathLike[str] | None) -> Self:
        """The given folder, else TASTE_LAB, else ./lab."""
        return cls.at(given or os.environ.get("TASTE_LAB") or "lab")

    def create(self) -> None:
        """Results are personal data. In a folder that exists, its owner decides on the group."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.inbox.mkdir(mode=0o770, exist_ok=True)
        self.private.mkdir(mode=0o770, exist_ok=True)

    def study_folder(self, study: str) -> Path:
        """A study's private folder, named by a checksum because its name is users' text."""
        return self.private / "studies" / hashlib.sha256(study.encode()).hexdigest()[:24]

    def forgotten_mark(self, study: str) -> Path:
        """The file that exists while the study is forgotten."""
        return self.private / "forgotten" / self.study_folder(study).name

    def former_names(self, study: str) -> Path:
        """The file that lists, as JSON, what a renamed study was called."""
        return self.study_folder(study) / "former-names.json"
