"""A study as it passes from stage to stage: tidy rows, findings, and results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import polars as pl

from dagster_taste.settings import StudySettings
from dagster_taste.text.addresses import without_domains

Severity = Literal["error", "warning", "note"]
Settings = TypeVar("Settings", bound=StudySettings, covariant=True)


@dataclass(frozen=True)
class Finding:
    """One cause for concern. An error blocks the study."""

    rule: str
    severity: Severity
    message: str
    source_file: str | None = None
    source_row: int | None = None
    offer: dict[str, Any] | None = field(default=None, compare=False)
    """Those of the message's lines of study.toml that the files bear out. None for a question."""

    def __post_init__(self) -> None:
        # Messages quote users' cells, and findings are stored.
        object.__setattr__(self, "message", without_domains(self.message))
        if self.source_file:
            stem, dot, suffix = self.source_file.rpartition(".")
            object.__setattr__(self, "source_file", without_domains(stem) + dot + suffix)

    def __str__(self) -> str:
        """The message, led by its file and row unless it names them itself."""
        row = None if self.source_row is None else f"row {self.source_row}"
        place = [part for part in (self.source_file, row) if part]
        if all(part.casefold() in self.message.casefold() for part in place):
            return self.message
        return f"{', '.join(place)}: {self.message}"


@dataclass(frozen=True)
class ColumnUse:
    """How a column was read: `taken_as` is a role, "attribute" or "left out"."""

    header: str
    taken_as: str
    why: str


@dataclass(frozen=True)
class Study(Generic[Settings]):
    """A study as it was read. `rows` has the columns of its kind's table of rows.

    `kind` is None, and `rows` empty, when the files could not be read far enough to tell.
    """

    name: str
    kind: str | None
    settings: Settings
    rows: pl.DataFrame
    findings: tuple[Finding, ...] = ()
    columns: tuple[ColumnUse, ...] = ()

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def blocked(self) -> bool:
        return bool(self.errors)

    @property
    def included(self) -> pl.DataFrame:
        """The rows that checks and fits use: all but the excluded ones."""
        return self.rows.filter(pl.col("excluded").is_null())


@dataclass(frozen=True)
class Results:
    """Frames by table name, without their `study` column, and what the analysis noticed.

    When an analysis fails, `failure` says how, and the tables are those of the others.
    """

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    failure: str | None = None
    draws: Callable[[], dict[str, pl.DataFrame]] = dict
    """Gives the posterior draws by quantity. They are large, so they are laid out on demand."""

    def __or__(self, later: "Results") -> "Results":
        return Results(
            self.tables | later.tables,
            tuple(dict.fromkeys([*self.findings, *later.findings])),
            self.failure or later.failure,
            lambda: self.draws() | later.draws(),
        )


def listed(labels: Iterable[object], most: int = 5) -> str:
    """Labels as they read in a sentence: "A, B and C", or "A, B and 7 more"."""
    names = [str(label) for label in labels]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def labels_by_role(rows: pl.DataFrame) -> dict[str, set[str]]:
    """The panelists, products, attributes and so on that a study's rows name."""
    roles = ("panelist", "product", "session", "replicate", "attribute", "batch", "pair")
    found = {
        role: {label for column in rows.select(f"^{role}(_[ab])?$") for label in column.unique()}
        for role in roles
    }
    return {role: labels - {None} for role, labels in found.items() if labels - {None}}


def size_of(rows: pl.DataFrame) -> tuple[int, str]:
    """How many scores or answers the rows stand for, and which of the two they are."""
    return (int(rows["count"].sum()), "answer") if "count" in rows else (rows.height, "score")
