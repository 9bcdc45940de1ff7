"""The people who asked to be erased. The lab keeps a checksum of each name, not the name."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from dagster_taste.addresses import person
from dagster_taste.lab.folder import Lab
from dagster_taste.spelling import folded


class ForgottenPeople:
    def __init__(self, lab: Lab) -> None:
        self._folder = lab.private / "forgotten-people"
        self._marks = set(self._folder.glob("*"))

    def __bool__(self) -> bool:
        return bool(self._marks)

    def among(self, labels: Iterable[str], panel: str | None) -> set[str]:
        """Those of a study's labels that are forgotten everywhere, or in its panel."""
        return {
            label
            for label in (labels if self else ())
            if self._marks & {self._mark(label, None), self._mark(label, panel)}
        }

    def add(self, name: str, panel: str | None) -> None:
        self._folder.mkdir(exist_ok=True)
        self._mark(name, panel).touch()
        self._marks.add(self._mark(name, panel))

    def remove(self, name: str, panel: str | None) -> bool:
        """Says whether they were forgotten."""
        self._mark(name, panel).unlink(missing_ok=True)
        return self._mark(name, panel) in self._marks

    def _mark(self, name: str, panel: str | None) -> Path:
        return (
            self._folder
            / hashlib.sha256(json.dumps([plain_name(name), panel]).encode()).hexdigest()
        )


def plain_name(label: str) -> str:
    """The same in every spelling that reading takes for one person."""
    return folded(person(label)[0])
