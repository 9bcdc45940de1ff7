"""What reading has to tell the user: findings, and how each column was taken."""

import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import tomlkit

from dagster_taste.addresses import person, without_domains
from dagster_taste.study import ColumnUse, Finding, Severity

SHOWN = 3


class Unreadable(Exception):
    """Reading cannot go on; `read_study` turns this into an error finding."""

    def __init__(
        self, rule: str, message: str, file: str | None = None, row: int | None = None
    ) -> None:
        super().__init__(message)
        self.finding = Finding(rule, "error", message, file, row)


@dataclass
class Log:
    findings: list[Finding] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that reading has worked out from the files, for the later stages."""

    def add(self, rule: str, severity: Severity, message: str, file: str | None = None) -> None:
        finding = Finding(rule, severity, message, file)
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
    ) -> None:
        """One finding for all of `rows`, if there are any, that shows the first few."""
        if rows.is_empty():
            return
        first = rows.sort("source_file", "source_row", maintain_order=True).head(SHOWN).to_dicts()
        places = [f"{row['source_file']}, row {row['source_row']}{detail(row)}" for row in first]
        if len(rows) > SHOWN:
            places.append(f"and {len(rows) - SHOWN} more")
        message = f"{problem}: {'; '.join(places)}. {remedy}".replace(" \n", "\n")
        self.findings.append(
            Finding(rule, severity, message, first[0]["source_file"], first[0]["source_row"])
        )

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
