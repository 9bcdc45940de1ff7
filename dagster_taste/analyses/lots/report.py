"""The section of a report on lots."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import by_gravity, chance, in_order, ranged
from dagster_taste.report.charts import spec
from dagster_taste.report.listings import interval, listing, toned
from dagster_taste.report.page import (
    ATTRIBUTE,
    Element,
    Figure,
    Published,
    Report,
    Section,
    Strip,
    Strips,
)
from dagster_taste.study import Results, Study
from .decisions import analyse
from .settings import LotSettings
from .tables import CONTROL_COMPARISONS, LOT_DECISIONS, LOT_TONES
from .tasters import tasters_headlines

_TITLE = "Each lot against the control"
_MOST_STRIPS = 60


def report(
    published: Published[LotSettings],
    both_ways: bool = True,
    decide: Callable[[Study], Results] = analyse,
) -> Report:
    lots = by_gravity(published.tables[LOT_DECISIONS.name], "product", "decision", LOT_TONES)
    gaps = published.tables[CONTROL_COMPARISONS.name].join(lots, on="product")
    decisions = listing(
        "Decisions",
        "The margin is the largest acceptable gap from the control. "
        "A lot is accepted when every attribute is within its margin with a probability of "
        f"{published.settings.limits.lot_probability:.0%}, and rejected when one is beyond it with "
        "that probability. Either takes at least three people who scored both on the same day.",
        lots,
        {"Lot": "product", "Decision": toned("decision", LOT_TONES), "Why": "reasons"},
    )
    every = listing(
        "Every attribute of every lot",
        "Each taster's scores are compared with their own scores of the control.",
        in_order(gaps, "product", "attribute"),
        {
            "Lot": "product",
            "Attribute": "attribute",
            "Lot less control": interval(),
            "Largest acceptable gap": "margin",
            "Chance of being beyond it": ("p_beyond", chance),
            "Tasters": "tasters",
        },
        folded=len(gaps) > 12,
    )
    worst = gaps.sort("p_beyond", pl.col("estimate").abs(), descending=True, nulls_last=True)
    blocks: list[Element] = [decisions, _against_control(gaps.drop("reasons"), both_ways), every]
    tasters = list(tasters_headlines(published, decide))
    section = Section("Lots against the control", blocks, ["Lots"])
    return Report([section], attribute=worst["attribute"][0], headlines=tasters)


def _against_control(gaps: pl.DataFrame, both_ways: bool) -> Figure:
    worst = pl.col("p_beyond").max().over("attribute").fill_null(0)
    rows = in_order(gaps, "attribute", "product").sort(-worst, maintain_order=True)
    rows = rows.select(
        "attribute",
        "estimate",
        "lo",
        "hi",
        "margin",
        label="product",
        verdict="decision",
        minus=-pl.col("margin"),
    )
    lines = [charts.upright(0), *charts.margin_lines(both_ways)]
    chart = charts.intervals("Lot less control (score units)", lines=lines, verdicts="lot")
    return Figure(
        _TITLE,
        "Bars are 95% intervals, and a dashed line is the margin. Marks show the decision on the "
        "lot as a whole.",
        spec(chart),
        {"rows": rows},
        [ATTRIBUTE],
        _strips(gaps, both_ways) if len(gaps) <= _MOST_STRIPS else None,
    )


def _strips(gaps: pl.DataFrame, both_ways: bool) -> Strips:
    several = gaps["attribute"].n_unique() > 1
    return Strips(
        _TITLE,
        "The dot is the lot less the control, on its 95% interval. The black stroke is no gap, "
        "and the red one the margin.",
        [
            Strip(
                f"{row['product']}: {row['attribute']}" if several else row["product"],
                f"{row['decision']}, {ranged(row)}",
                row["estimate"],
                row["lo"],
                row["hi"],
                panel=0,
                limit=_nearer_margin(row) if both_ways else row["margin"],
                tone=LOT_TONES[row["decision"]],
            )
            for row in in_order(gaps, "product", "attribute").to_dicts()
        ],
    )


def _nearer_margin(row: dict[str, Any]) -> float | None:
    return row["margin"] and math.copysign(row["margin"], row["estimate"] or 0)
