"""The people who asked to be erased. The lab keeps a checksum of each name, not the name."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dagster_taste.lab.folder import Lab
from dagster_taste.text.addresses import person
from dagster_taste.text.spelling import folded


class Code(NamedTuple):
    """A person's label, and the one panel or study in which it is theirs, if not in all.

    The panel "" stands for the studies that have none.
    """

    label: str
    panel: str | None = None
    study: str | None = None


class ForgottenPeople:
    def __init__(self, lab: Lab) -> None:
        self._folder = lab.private / "forgotten-people"
        self._marks = set(self._folder.glob("*"))

    def __bool__(self) -> bool:
        return bool(self._marks)

    def among(self, study: str, labels: Iterable[str], panel: str | None) -> set[str]:
        """Those of a study's labels that are forgotten."""
        return {
            label
            for label in (labels if self else ())
            if self._marks
            & set(
                map(self._mark, (Code(label), Code(label, panel or ""), Code(label, None, study)))
            )
        }

    def add(self, code: Code) -> None:
        self._folder.mkdir(exist_ok=True)
        self._mark(code).touch()

    def remove(self, code: Code) -> bool:
        """Says whether it was forgotten."""
        self._mark(code).unlink(missing_ok=True)
        return self._mark(code) in self._marks

    def _mark(self, code: Code) -> Path:
        key = json.dumps([plain_name(code.label), code.panel, code.study])
        return self._folder / hashlib.sha256(key.encode()).hexdigest()


def plain_name(label: str) -> str:
    """The same in every spelling that reading takes for one person."""
    return folded(person(label)[0])


def is_code(label: str) -> bool:
    """Whether another panel may well have somebody else of that label, as with P07 or Ann."""
    words = re.findall(r"[^\W_]+", label)
    return len(words) < 2 or not all(word.isalpha() for word in words)
