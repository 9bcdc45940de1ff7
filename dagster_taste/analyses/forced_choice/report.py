"""The sections of a forced-choice trial's report."""

from typing import Any

import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order, pair_label
from dagster_taste.report.charts import spec, upright
from dagster_taste.report.listings import interval, listing
from dagster_taste.report.page import Cell, Control, Figure, Published, Report, Section, Tables
from dagster_taste.report.verdicts import verdict_listing
from .headlines import MEASURE

_D_PRIME = "d′ (standard deviations of perception)"
_METHOD = (
    "d′ is the chance of a correct answer, put through the protocol's Thurstonian function. With "
    "one answer per person its interval is exact; with several, a hierarchical model allows for "
    "people differing."
)
_RISKS = (
    " A pair is different by a one-sided test at {alpha:.1%}, and similar by one at {beta:.1%}; "
    "`alpha` and `beta` set these. The 95% intervals are two-sided, and so a little wider."
)


def report(published: Published, method: str = _METHOD) -> Report:
    tables = published.tables
    differences = in_order(tables["product_differences"].with_columns(label=pair_label()), "label")
    people = tables["forced_choice_panelists"].with_columns(pair=pair_label())
    margin = differences["margin"][0]
    overall = Figure(
        "d′ against the margin",
        f"With 95% intervals. At 0 people are guessing; under the dashed margin of {margin:.3g}, a "
        "difference is too small to matter.",
        *_d_primes(
            differences.select("label", "estimate", "lo", "hi", "verdict", note=pl.lit("")), margin
        ),
    )
    tally = pl.format("{} of {} correct", "correct", "total")
    own = charts.measure(
        in_order(people, "pair", "panelist").with_columns(note=tally),
        "d_prime",
        "panelist",
        "pair",
        "note",
    )
    by_panelist = (
        Figure(
            "d′ by panelist",
            "Each person's sensitivity with its 95% interval, drawn towards the panel's where they "
            "gave few answers. The dashed line is the margin.",
            *_d_primes(own, margin),
            [Control("pair", "Pair")],
        )
        if own.height
        else "There is no d′ by panelist, which needs several answers from each named person."
    )
    tests = listing(
        "The exact test",
        "One-sided against guessing, with every answer taken as independent. Where people answered "
        "several times, the verdict allows for that, and p does not. A star marks a difference.",
        tables["forced_choice_tests"]
        .with_columns(pair=pair_label())
        .join(differences.select("verdict", pair="label"), on="pair", maintain_order="left"),
        {
            "Pair": "pair",
            "Correct": lambda row: f"{row['correct']} of {row['total']}",
            "Chance of guessing": ("guessing", ".0%"),
            "p": _p_value,
            "d′": interval("d_prime"),
        },
    )
    products = Section(
        "The products", [overall, verdict_listing(differences, MEASURE), tests], ["Products"]
    )
    return Report(
        [products, Section("The panelists", [by_panelist])],
        method + _RISKS.format(alpha=published.settings.alpha, beta=published.settings.beta),
    )


def _p_value(row: dict[str, Any]) -> Cell:
    text = "<0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
    return Cell(f"{text}\xa0*", "good") if row["verdict"] == "different" else Cell(text)


def _d_primes(rows: pl.DataFrame, margin: float) -> tuple[dict, Tables]:
    """An unbounded d′ is drawn to the edge, and says so."""
    ends = ["estimate", "lo", "hi"]
    values = rows.select(ends).unpivot()["value"].drop_nulls()
    edge = 1.15 * max([2 * margin, *values.filter(values.is_finite())])
    unbounded = pl.when(pl.col("hi").is_infinite()).then(pl.lit("→ no upper bound"))
    rows = rows.with_columns(
        pl.col(ends).clip(upper_bound=edge),
        note=pl.concat_str(unbounded, "note", separator=" ", ignore_nulls=True),
    )
    chart = charts.intervals(
        _D_PRIME,
        lines=[upright(margin, dashed=True)],
        verdicts="pair" if "verdict" in rows.columns else None,
        domain=(0, edge),
        note=True,
    )
    return spec(chart), {"rows": rows}
