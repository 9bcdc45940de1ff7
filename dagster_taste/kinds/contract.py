"""What a kind of study provides. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from typing import Any

from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.settings import StudySettings
from dagster_taste.tables.declaration import Table


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind's declaration, which its package holds as `KIND`. It must be quick to import."""

    package: str
    names: tuple[str, ...]
    """What `kind` may say in study.toml. With several, it has to say which."""
    model_version: str
    """Raise it when the same rows would give other results. This kind's studies are refitted."""
    rows: Table
    """The table that holds its tidy rows."""
    row_columns: tuple[str, ...]
    """The columns of that table which it fills, as `taste check --rows` prints them."""
    suites: tuple[Traversable, ...]
    measures: tuple[Measure, ...]
    """What its rows of `product_differences` measure."""
    answers: Callable[[Tables], Iterable[Headline]]
    """What its report and its summary open with."""
    tables: tuple[Table, ...] = ()
    """The tables that only this kind fills."""
    settings: type[StudySettings] = StudySettings
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Roles beyond those of `ingest.names`, each with its usual headers."""
    also_named: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Further usual headers for shared roles, once a study is known to be of this kind."""
    answer_column: str | None = None
    """The column whose answers `taste check` tallies."""
    grades_people: bool = False
    """Whether it compares people with one another, as suits only a trained panel."""

    def stage(self, name: str) -> Any:
        """Its module `reading`, `checks`, `model` or `report`. Some take seconds to import."""
        return import_module(f"{self.package}.{name}")

    def command(self, name: str) -> Any:
        """Its Click command `design`, `power` or `simulate`, or None if it lacks that one."""
        return find_spec(f"{self.package}.commands") and getattr(self.stage("commands"), name, None)
