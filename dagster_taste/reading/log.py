"""What reading has to tell the user: findings, and how each column was taken."""

import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import tomlkit

from dagster_taste.study import ColumnUse, Finding, Severity
from dagster_taste.text.addresses import person, without_domains

SHOWN = 3
_MOST_SKIPPED = 30

Lines = dict[str, Any]
"""Keys and tables of study.toml."""


class Unreadable(Exception):
    """Reading cannot go on; `read_study` turns this into an error finding."""

    def __init__(
        self,
        rule: str,
        message: str,
        file: str | None = None,
        row: int | None = None,
        offer: Lines | None = None,
    ) -> None:
        super().__init__(message)
        self.finding = Finding(rule, "error", message, file, row, offer)


class MissingRole(Unreadable):
    """Roles were not found. `read_study` adds an offer or a question about the `absent` ones."""

    def __init__(self, rule: str, message: str, file: str, row: int, *absent: str) -> None:
        super().__init__(rule, message, file, row)
        self.absent = list(absent)


@dataclass
class Log:
    findings: list[Finding] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that reading has worked out from the files, for the later stages."""
    not_excluded: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    """Picks the rows in which a fault is an error."""
    skipped_rows: Mapping[str, list[int]] = field(default_factory=dict)

    def add(
        self,
        rule: str,
        severity: Severity,
        message: str,
        file: str | None = None,
        offer: Lines | None = None,
    ) -> None:
        finding = Finding(rule, severity, message, file, offer=offer)
        if finding not in self.findings:
            self.findings.append(finding)

    def add_rows(
        self,
        rule: str,
        severity: Severity,
        rows: pl.DataFrame,
        problem: str,
        remedy: str,
        detail: Callable[[dict[str, Any]], str] = lambda row: "",
        offer: Lines | None = None,
    ) -> None:
        """One finding for all of `rows`, if there are any, that shows the first few."""
        if severity == "error" and len(rows):
            rows = self.not_excluded(rows)
        if rows.is_empty():
            return
        if severity == "error" and "study.toml:\n" not in remedy:
            remedy += self.skipping(rows)
        first = rows.sort("source_file", "source_row", maintain_order=True).head(SHOWN).to_dicts()
        places = [f"{row['source_file']}, row {row['source_row']}{detail(row)}" for row in first]
        if len(rows) > SHOWN:
            places.append(f"and {len(rows) - SHOWN} more")
        message = f"{problem}: {'; '.join(places)}. {remedy}".replace(" \n", "\n")
        self.findings.append(
            Finding(rule, severity, message, first[0]["source_file"], first[0]["source_row"], offer)
        )

    def skipping(self, rows: pl.DataFrame) -> str:
        """The way out that any few rows have, where the export cannot be put right."""
        places = rows.select("source_file", "source_row").unique().sort(pl.all())
        if len(places) > _MOST_SKIPPED:
            return " To do without them, list them under [layout.skip_rows] in study.toml."
        skip = {
            file: [*self.skipped_rows.get(file, []), *own["source_row"]]
            for (file,), own in places.group_by("source_file", maintain_order=True)
        }
        return advice(("To do without those rows", {"layout": {"skip_rows": skip}}))

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def took(self, header: str, taken_as: str, why: str) -> None:
        use = ColumnUse(without_domains(header), taken_as, why)
        if use not in self.columns:
            self.columns.append(use)


def quoted(text: str) -> str:
    """Text as study.toml would spell it."""
    return json.dumps(text, ensure_ascii=False)


def cell(text: str) -> str:
    """A cell as a message shows it."""
    return quoted(person(text)[0][:40])


def advice(*options: tuple[str, Mapping[str, Any]]) -> str:
    """Ways to settle a finding: for each, a sentence and the lines of study.toml that it means."""
    return "".join(
        f"\n{sentence}, write in study.toml:\n{textwrap.indent(_toml(lines), '    ')}"
        for sentence, lines in options
    )


def _toml(lines: Mapping[str, Any]) -> str:
    return "\n".join(filter(None, tomlkit.dumps(lines).splitlines()))
