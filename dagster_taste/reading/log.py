"""What reading has to tell the user: findings, and how each column was taken."""

import json
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import tomlkit

from dagster_taste.rules import RULES, finding
from dagster_taste.study import ColumnUse, Finding, listed
from dagster_taste.text.addresses import person, without_domains

SHOWN = 3
_MOST_SKIPPED = 30

Lines = dict[str, Any]
"""Keys and tables of study.toml."""
Option = tuple[str, Mapping[str, Any]]
"""A way to settle a finding: a sentence, and the lines of study.toml that it means."""


class Unreadable(Exception):
    """Reading cannot go on; `read_study` turns this into an error finding."""

    def __init__(self, rule: str, *options: Option, **values: Any) -> None:
        self.finding = finding(rule, severity="error", advice=advice(*options), **values)
        super().__init__(self.finding.message)


class MissingRole(Unreadable):
    """Roles were not found. `read_study` adds an offer or a question about the `absent` ones."""

    def __init__(self, rule: str, absent: list[str], **values: Any) -> None:
        super().__init__(rule, **values)
        self.absent = absent


@dataclass
class Log:
    findings: list[Finding] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    """Settings that reading has worked out from the files, for the later stages."""
    not_excluded: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    """Picks the rows in which a fault is an error."""
    skipped_rows: Mapping[str, list[int]] = field(default_factory=dict)

    def add(self, rule: str, *options: Option, **values: Any) -> None:
        """Adds a finding, once. `values` are as for `rules.finding`."""
        found = finding(rule, advice=advice(*options), **values)
        if found not in self.findings:
            self.findings.append(found)

    def add_rows(
        self,
        rule: str,
        rows: pl.DataFrame,
        /,
        *options: Option,
        detail: Callable[[dict[str, Any]], str] = lambda row: "",
        **values: Any,
    ) -> None:
        """One finding for all of `rows`, if there are any. Its {places} are the first few."""
        blocks = RULES[rule.partition(".")[0]].severities[0] == "error"
        if blocks and len(rows):
            rows = self.not_excluded(rows)
        if rows.is_empty():
            return
        first = rows.sort("source_file", "source_row", maintain_order=True).head(SHOWN).to_dicts()
        places = [f"{row['source_file']}, row {row['source_row']}{detail(row)}" for row in first]
        if len(rows) > SHOWN:
            places.append(f"and {len(rows) - SHOWN} more")
        values |= {"file": first[0]["source_file"], "row": first[0]["source_row"]}
        way_out = self.skipping(rows) if blocks and not options else advice(*options)
        self.findings.append(finding(rule, places="; ".join(places), advice=way_out, **values))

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


def quoted_list(texts: Iterable[str], most: int = 5) -> str:
    return listed(map(quoted, texts), most)


def cell(text: str) -> str:
    """A cell as a message shows it."""
    return quoted(person(text)[0][:40])


def advice(*options: Option) -> str:
    """The options as they read at the end of a message."""
    return "".join(
        f"\n{sentence}, write in study.toml:\n{textwrap.indent(_toml(lines), '    ')}"
        for sentence, lines in options
    )


def _toml(lines: Mapping[str, Any]) -> str:
    return "\n".join(filter(None, tomlkit.dumps(lines).splitlines()))
