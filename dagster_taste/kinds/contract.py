"""What a kind of study provides. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from typing import Any

import click
import polars as pl
from pydantic import create_model

from dagster_taste.analyses.contract import Analysis
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import RowFormat
from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.settings import StudySettings
from dagster_taste.study import Study
from dagster_taste.tables.declaration import Table


@dataclass(frozen=True, eq=False)
class Kind:
    """How files become tidy rows, the rules that those must meet, and the analyses of them."""

    package: str
    names: tuple[str, ...]
    """What `kind` may say in study.toml. With several, it has to say which."""
    model_version: str
    """Raise it when the same rows would give other results. This kind's studies are refitted."""
    claim: Callable[[Contents], Claim]
    row_format: Callable[[Contents], RowFormat]
    rows: Table
    """The table that holds its tidy rows."""
    row_columns: tuple[str, ...]
    """The columns of that table which it fills, as `taste check --rows` prints them."""
    suites: tuple[Traversable, ...]
    frames: Callable[[Study[Any]], dict[str, pl.DataFrame]]
    """Gives the frames that its suites look at."""
    analyses: tuple[Analysis[Any], ...]
    """In the order in which they run, and in which the report shows them."""
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Roles beyond those of `reading.names`, each with its usual headers."""
    also_named: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Further usual headers for shared roles, once a study is known to be of this kind."""
    answer_column: str | None = None
    """The column whose answers `taste check` tallies."""
    instructions: Mapping[str, str] = field(default_factory=dict)
    """By name, what a printed ballot tells people to do."""
    fewest_products: int = 2
    """In a plan."""
    grades_people: bool = False
    """Whether it compares people with one another, as suits only a trained panel."""

    @cached_property
    def settings(self) -> type[StudySettings]:
        """Those of all its analyses together."""
        models = list(dict.fromkeys(analysis.settings for analysis in self.analyses))
        fullest = tuple(m for m in models if not any(m in other.__mro__[1:] for other in models))
        return create_model("Settings", __base__=fullest) if fullest[1:] else fullest[0]

    @property
    def measures(self) -> list[Measure]:
        return [measure for analysis in self.analyses for measure in analysis.measures]

    def headlines(self, tables: Tables) -> list[Headline]:
        return [h for a in self.analyses if a.has_results(tables) for h in a.headlines(tables)]

    def command(self, name: str) -> click.Command | None:
        """Its `design`, `power` or `simulate`, from its module `commands`, if it has that one."""
        module = f"{self.package}.commands"
        return getattr(import_module(module), name, None) if find_spec(module) else None
