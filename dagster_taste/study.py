"""A study as it passes from stage to stage: tidy rows, findings, and results."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from dagster_taste.settings import Kind, StudySettings

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """One cause for concern. An error blocks the study."""

    rule: str
    severity: Severity
    message: str
    source_file: str | None = None
    source_row: int | None = None


@dataclass(frozen=True)
class Study:
    """`rows` follows the table `scores` for a profile and `judgements` for a trial.

    `kind` is None, and `rows` empty, when the files could not be read far enough to tell.
    """

    name: str
    kind: Kind | None
    settings: StudySettings
    rows: pl.DataFrame
    findings: tuple[Finding, ...] = ()

    @property
    def blocked(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def included(self) -> pl.DataFrame:
        """The rows that checks and fits use: all but the excluded ones."""
        return self.rows.filter(pl.col("excluded").is_null())


@dataclass(frozen=True)
class Results:
    """Frames by table name, without their `study` column, and what the analysis noticed.

    When a fit misses the convergence gate, `failure` says how, and the only table is
    `fit_diagnostics`.
    """

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    failure: str | None = None


def listed(labels: Iterable[object], most: int = 5) -> str:
    """Labels as they read in a sentence: "A, B and C", or "A, B and 7 more"."""
    names = [str(label) for label in labels]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
