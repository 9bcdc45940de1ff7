"""The section of a report on qualification."""

from collections.abc import Callable
from typing import Any

import altair as alt
import polars as pl

from dagster_taste.analyses.panelists import with_standing
from dagster_taste.report import charts
from dagster_taste.report.cells import by_gravity, in_order
from dagster_taste.report.charts import spec
from dagster_taste.report.listings import Columns, listing, toned
from dagster_taste.report.page import (
    Cell,
    Control,
    Figure,
    Listing,
    Published,
    Report,
    Section,
)
from .headlines import QUALIFICATIONS, sitting_rates
from .settings import PassMarks


def report(published: Published[Any]) -> Report:
    tables, limits = published.tables, published.settings.limits
    people = listing(
        "Hits and false alarms",
        "A hit is a spike that was found, or a reference scored within its range. A false alarm is "
        f"a defect found in a clean control. To qualify takes {limits.hit_rate:.0%} hits, and at "
        f"most {limits.false_alarm_rate:.0%} false alarms. Borderline misses that, but perhaps by "
        "chance, or has yet to be tested enough.",
        by_gravity(
            with_standing(tables["panelist_qualification"], tables),
            "panelist",
            "verdict",
            QUALIFICATIONS,
        ),
        {
            "Panelist": "panelist",
            "Verdict": toned("verdict", QUALIFICATIONS),
            "Standing, over recent studies": "standing",
            **count_columns(limits),
            "Why": "reasons",
        },
    )
    grid = _defect_grid(tables["defect_counts"], limits)
    sittings = _sittings(tables["sitting_counts"], limits)
    blocks = [people, grid, sittings, confusion_listing(tables["confusions"])]
    return Report([Section("Qualification", blocks, ["Qualification"])])


def count_columns(limits: PassMarks) -> Columns:
    """Hits and false alarms, marked where they miss their limit."""

    def cell(count: int, total: int, poor: Callable[[float], bool]) -> Cell:
        if not total:
            return Cell("–")
        text = f"{count} of {total} ({count / total:.0%})"
        return Cell(text, "caution" if poor(count / total) else "plain")

    return {
        "Hits": lambda row: cell(row["hits"], row["spikes"], lambda x: x < limits.hit_rate),
        "False alarms": lambda row: cell(
            row["false_alarms"], row["controls"], lambda x: x > limits.false_alarm_rate
        ),
    }


def _defect_grid(counts: pl.DataFrame, limits: PassMarks) -> Figure | None:
    rate, states = (
        pl.col("hit_rate"),
        {"passes": "#eef2f5", "under the pass mark": "#f7dfa8", "never found": "#e9a79f"},
    )
    state = pl.when(rate == 0).then(2).when(rate < limits.hit_rate).then(1).otherwise(0)
    cells = in_order(counts.drop_nulls("hit_rate"), "panelist", "attribute").select(
        "panelist",
        "attribute",
        state=state.replace_strict(dict(enumerate(states))),
        marks=pl.format("{}/{}", "hits", "spikes"),
    )
    cells, rest = charts.rows_of_note(cells, "passes")
    if cells.is_empty():
        return None
    chart = charts.grid(cells["attribute"].unique().to_list(), states, least=44)
    return Figure(
        "Who finds what",
        f"Hits out of servings, for each defect.{rest}",
        spec(chart),
        {"cells": cells},
    )


def _sittings(counts: pl.DataFrame, limits: PassMarks) -> Figure | None:
    if counts["turn"].n_unique() < 2:
        return None
    whole = sitting_rates(counts).with_columns(panelist=pl.lit("The whole panel"))
    rows = pl.concat([whole, in_order(counts, "panelist").select(whole.columns)])
    x = alt.X("session:N", title=None, sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True))
    return Figure(
        "From sitting to sitting",
        "The dashed lines are the pass marks.",
        spec(
            charts.rate_lines(
                x, "hit_rate", "false_alarm_rate", (limits.hit_rate, limits.false_alarm_rate)
            )
        ),
        {"rows": rows},
        [Control("panelist", "Panelist")],
    )


def confusion_listing(confusions: pl.DataFrame, named: bool = True) -> Listing:
    """With `named`, it says who made each mistake."""
    who = (
        pl.format("{} ({})", "panelist", "n")
        .sort_by(-pl.col("n"), "panelist")
        .head(8)
        .str.join(", ")
    )
    rows = confusions.group_by("spiked", "named").agg(who=who, times=pl.sum("n"))
    rows = rows.sort(pl.col("named").is_null(), -pl.col("times"), "spiked", "named")
    taken_for = "named", lambda name: name or "nothing"
    columns: Columns = {"Served": "spiked", "Taken for": taken_for, "Times": "times"}
    return listing(
        "What was mistaken for what",
        "The commonest mistakes come first, and plain misses last.",
        rows,
        {**columns, "Most often by": "who"} if named else columns,
        folded=len(rows) > 15,
    )
