"""Numbers and labels as pages show them."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dagster_taste.report.page import Cell, Tone
from dagster_taste.text.spelling import natural


def number(value: float | None, form: str = ".2f") -> str:
    if value is None:
        return "–"
    return format(value, form.replace(".", "z.")).replace("inf", "∞").replace("-", "−")


def chance(p: float | None) -> str:
    """Never 0% or 100%, which would claim certainty."""
    if p is None:
        return "–"
    return "over 99%" if p > 0.99 else "under 1%" if p < 0.01 else f"{p:.0%}"


def ranged(row: Mapping[str, Any], name: str = "estimate", form: str = ".2f") -> str:
    """An estimate with its interval, from the columns that `tables.declaration.interval` names."""
    prefix = "" if name == "estimate" else f"{name}_"
    value, lo, hi = (number(row[key], form) for key in (name, f"{prefix}lo", f"{prefix}hi"))
    return value if row[f"{prefix}lo"] is None else f"{value} ({lo}\xa0to\xa0{hi})"


def p_value(p: float | None, small: Tone = "caution") -> Cell:
    """Starred under 0.05, and toned by what a small p means."""
    if p is None or p >= 0.05:
        return Cell(number(p, ".3f"))
    return Cell(("<0.001" if p < 0.001 else f"{p:.3f}") + "\xa0*", small)


def in_order(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Sorted as people count: P2 before P10. An Enum keeps its own order."""
    keys = [
        pl.col(column)
        if frame[column].dtype == pl.Enum
        else pl.col(column).replace_strict(
            {label: rank for rank, label in enumerate(sorted(set(frame[column]), key=natural))},
            return_dtype=pl.Int64,
        )
        for column in columns
    ]
    return frame.sort(keys, maintain_order=True) if frame.height else frame


def pair_label() -> pl.Expr:
    pair = pl.concat_str("product_a", "product_b", separator=" vs ")
    return pair.fill_null("The two products")


def by_gravity(rows: pl.DataFrame, label: str, column: str, tones: dict[str, Tone]) -> pl.DataFrame:
    """The worst first, and otherwise by name."""
    return in_order(rows, label).sort(
        pl.col(column).cast(pl.Enum(list(tones))), maintain_order=True
    )


def session_name(label: str) -> str:
    return f"session {label}" if label.isdigit() else f"“{label}”"


def hoped_for(p: float | None) -> Cell:
    """A p value that is good news when it is small."""
    return p_value(p, "good")
