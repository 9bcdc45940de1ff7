"""A threshold test's headline and report."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.headlines import clipped
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Headline, Report, Section, Strip, Strips, Tables, Tone
from dagster_taste.study import counted
from .tables import THRESHOLDS

_METHOD = (
    "A person's best-estimate threshold (ASTM E679) is the geometric mean of the highest "
    "concentration that they missed and the next one up. If they missed none, or the highest, the "
    "series is extended by one step. The group's is the geometric mean of people's. Lucky guesses "
    "put it a little under the concentration that people notice half of the time."
)
_IS_GROUP = pl.col("panelist").is_null()
_MOST_STRIPS = 60

Row = dict[str, Any]


def headlines(tables: Tables) -> Iterator[Headline]:
    groups = tables[THRESHOLDS.name].filter(_IS_GROUP).to_dicts()
    lines = [
        f"The group of {counted(row['n'], 'person', 'people')} notices "
        f"{row['product'] or 'it'} from {_threshold(row)}"
        + (f" (95% sure that it is {_range(row)})." if row["lo"] and row["hi"] else ".")
        for row in groups
    ]
    tone: Tone = "caution" if any(row["bound"] for row in groups) else "plain"
    yield Headline(
        "From which concentration is it noticed?",
        lines[0],
        tone,
        clipped(lines[1:], 12),
        ["One series gives a rough figure for a person, since a third of guesses are right."],
        "Thresholds",
        THRESHOLDS.name,
    )


def report(tables: Tables) -> Report:
    people = in_order(tables[THRESHOLDS.name].filter(~_IS_GROUP), "product", "panelist")
    answers = (
        tables["judgements"]
        .filter(pl.col("excluded").is_null())
        .group_by("product_a", "concentration")
        .agg(right=pl.sum("correct"), total=pl.len())
        .sort("product_a", "concentration")
    )
    own = listing(
        "Each person's threshold",
        "It lies between the highest concentration that they missed and the next one up.",
        people,
        {
            "Product": "product",
            "Panelist": "panelist",
            "Threshold": _threshold,
            "Between": lambda row: _range(row) if row["lo"] and row["hi"] else "",
            "Series": "n",
        },
        folded=len(people) > 30,
    )
    steps = listing(
        "Right answers at each concentration",
        "Guessing gets a third right.",
        answers,
        {
            "Product": "product_a",
            "Concentration": ("concentration", "g"),
            "Right": lambda row: f"{row['right']} of {row['total']}",
        },
    )
    charts = map(_strips, tables[THRESHOLDS.name].partition_by("product"))
    shown = list(charts) if len(people) <= _MOST_STRIPS else []
    return Report([Section("Thresholds", [*shown, own, steps], ["Thresholds"])], _METHOD)


def _strips(rows: pl.DataFrame) -> Strips:
    group = math.log(rows.filter(_IS_GROUP)["estimate"][0])
    return Strips(
        rows["product"][0] or "From the most sensitive to the least",
        "Each person's threshold, on a logarithmic scale. The black stroke is the group's.",
        [
            Strip(row["panelist"], _threshold(row), math.log(row["estimate"]), panel=group)
            for row in rows.filter(~_IS_GROUP).sort("estimate", "panelist").to_dicts()
        ],
    )


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _threshold(row: Row) -> str:
    words = {"below": " or less", "above": " or more"}
    return _figure(row["estimate"]) + words.get(row["bound"], "")


def _range(row: Row) -> str:
    return f"{_figure(row['lo'])} to {_figure(row['hi'])}"
