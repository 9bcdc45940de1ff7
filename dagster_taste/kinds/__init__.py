"""The registry: the only place that lists the kinds of study."""

from importlib import import_module
from typing import Any

from dagster_taste.analyses.contract import Analysis, Verdicts
from dagster_taste.errors import TasteError
from dagster_taste.kinds.contract import Kind
from dagster_taste.tables import history, records, revisions, scored
from dagster_taste.tables.declaration import Table, View, declared_in

PACKAGES = [
    "dagster_taste.kinds.profile",
    "dagster_taste.kinds.preference",
    "dagster_taste.kinds.same_different",
    "dagster_taste.kinds.forced_choice",
    "dagster_taste.kinds.difference_from_control",
    "dagster_taste.kinds.identification",
    "dagster_taste.kinds.consumer",
    "dagster_taste.kinds.ranking",
    "dagster_taste.kinds.threshold",
    "dagster_taste.kinds.a_not_a",
    "dagster_taste.kinds.in_out",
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
    kind = names().get(name or "")
    return kind.model_version if kind else None


def analyses() -> list[Analysis[Any]]:
    return list(dict.fromkeys(analysis for kind in registered() for analysis in kind.analyses))


def verdicts() -> list[Verdicts]:
    return list(dict.fromkeys(each for analysis in analyses() for each in analysis.verdicts))


def tables() -> dict[str, Table]:
    """Every published table, by name."""
    own = (table for analysis in analyses() for table in analysis.tables)
    every = (*declared_in(records, scored), *own, *history.HISTORY_TABLES, *revisions.RECORD)
    return {table.name: table for table in every}


def views() -> dict[str, View]:
    about = "product_differences in both directions, with signs flipped."
    both = View("comparisons", about, _comparisons(), *records.PRODUCT_DIFFERENCES.columns)
    return {
        view.name: view for view in (both, revisions.DECISION_CHANGES, history.PANELIST_STANDING)
    }


def _comparisons() -> str:
    """The query behind the view `comparisons`: `product_differences` in both directions."""
    directed = {m.name: m.neutral for kind in registered() for m in kind.measures if m.directed}

    def flipped(column: str, other: str, whole: float | None = None) -> str:
        cases = (
            f"WHEN measure = '{name}' THEN {2.0 * neutral if whole is None else whole} - {other}"
            for name, neutral in sorted(directed.items())
        )
        return f"CASE {' '.join(cases)} ELSE {column} END AS {column}"

    changed = {
        "product_a": "product_b AS product_a",
        "product_b": "product_a AS product_b",
        "estimate": flipped("estimate", "estimate"),
        "lo": flipped("lo", "hi"),
        "hi": flipped("hi", "lo"),
        "probability": flipped("probability", "probability", 1.0),
    }
    names = [column.name for column in records.PRODUCT_DIFFERENCES.stored_columns]
    return (
        f"SELECT {', '.join(names)} FROM product_differences UNION ALL "
        f"SELECT {', '.join(changed.get(name, name) for name in names)} FROM product_differences "
        "WHERE product_a <> product_b"
    )
