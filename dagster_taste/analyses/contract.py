"""What an analysis provides. docs/architecture.md shows how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import polars as pl

from dagster_taste.report.page import Headline, Listing, Measure, Published, Report, Tables, Tone
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import Table
from dagster_taste.tables.records import PRODUCT_DIFFERENCES

Settings = TypeVar("Settings", bound=StudySettings)
Overview = tuple[Headline, Listing]


@dataclass(frozen=True)
class Outcome:
    """What a `Check` found in one study, with the rows that show it."""

    passed: bool
    description: str
    rows: Mapping[str, pl.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    """A Dagster asset check that warns of bad verdicts."""

    name: str
    description: str
    outcome: Callable[[Tables], Outcome]


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Where an analysis keeps its verdicts on people or products, beside their `reasons`.

    The record, the index, the digest and Dagster's checks read them through this.
    """

    topic: str
    table: Table
    subject: str
    """The column that says what was judged."""
    verdict: str
    """Its column, or an expression in SQL."""
    tones: Mapping[str, Tone] = field(default_factory=dict)
    counted_as: str | None = None
    """The index's heading over the number of bad verdicts."""
    digest: tuple[str, str] | None = None
    """The title under which a digest tells of a new bad verdict, and its word for the subject."""
    check: Check | None = None
    announced: Mapping[str, str] = field(default_factory=dict)
    """The verdicts that a notification tells of, each with its word for them."""
    overview: Callable[[pl.DataFrame, Mapping[str, str]], Overview] | None = None
    """What the index and a panel's page say of many studies' verdicts, given links to those."""

    @property
    def on_people(self) -> bool:
        return self.subject == "panelist"

    @property
    def bad(self) -> list[str]:
        return [verdict for verdict, tone in self.tones.items() if tone == "bad"]


class Analysis(ABC, Generic[Settings]):
    """One question that is asked of a study's rows. A kind lists the analyses that it runs.

    Its package is imported by every command, so `run` and `report` import their libraries late.
    """

    settings: type[Settings]
    """The settings that it reads. A kind that lists it accepts them."""
    tables: tuple[Table, ...]
    """Those that only it fills. The first has rows whenever there is something to show."""
    measures: tuple[Measure, ...] = ()
    """What its rows of `product_differences` measure."""
    verdicts: tuple[Verdicts, ...] = ()

    def applies(self, study: Study[Settings]) -> bool:
        return True

    @abstractmethod
    def run(self, study: Study[Settings], earlier: Tables) -> Results:
        """`earlier` has what the analyses before it gave. A table that it gives replaces theirs."""

    def has_results(self, tables: Tables) -> bool:
        measured = tables[PRODUCT_DIFFERENCES.name]["measure"]
        own = any(len(tables[table.name]) for table in self.tables[:1])
        return own or any(measure.name in measured for measure in self.measures)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        """What the report and the summary open with."""
        return ()

    def report(self, published: Published[Settings]) -> Report:
        return Report()
