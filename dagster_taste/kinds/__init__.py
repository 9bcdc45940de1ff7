"""The registry: the only place that lists the kinds of study."""

from importlib import import_module

from dagster_taste.errors import TasteError
from dagster_taste.kinds.contract import Kind
from dagster_taste.tables import history, records, scored
from dagster_taste.tables.declaration import Table, declared_in

PACKAGES = [
    "dagster_taste.kinds.profile",
    "dagster_taste.kinds.preference",
    "dagster_taste.kinds.same_different",
    "dagster_taste.kinds.forced_choice",
]


def registered() -> tuple[Kind, ...]:
    return tuple(import_module(package).KIND for package in PACKAGES)


def names() -> dict[str, Kind]:
    """The kinds by the names that study.toml and the table `studies` use."""
    return {name: kind for kind in registered() for name in kind.names}


def named(name: str | None) -> Kind:
    if name not in names():
        raise TasteError(f"This dagster-taste knows no kind of study called '{name}'.")
    return names()[name]


def model_version(name: str | None) -> str | None:
    """None for a study whose kind is not known."""
    return named(name).model_version if name in names() else None


def tables() -> dict[str, Table]:
    """Every published table, by name."""
    own = (table for kind in registered() for table in (kind.rows, *kind.tables))
    shared = declared_in(records, scored)
    return {table.name: table for table in (*shared, *own, *history.HISTORY_TABLES)}
