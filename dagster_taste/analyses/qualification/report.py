"""The sections of a report on lots, shelf life and qualification."""

import altair as alt
import polars as pl

from dagster_taste.analyses.settings import Limits, LotLimits, PassMarks
from dagster_taste.report import charts
from dagster_taste.report.cells import chance, in_order, number, ranged
from dagster_taste.report.charts import BLUE, RED, source, spec
from dagster_taste.report.page import (
    ATTRIBUTE,
    DECISIONS,
    Cell,
    Control,
    Figure,
    Listing,
    Section,
    Tables,
)
from .headlines import QUALIFICATIONS, by_gravity, sitting_rates


def quality_sections(tables: Tables, limits: Limits) -> list[Section]:
    """Those that a profile has results for."""
    sections = []
    if len(lives := tables["shelf_life"]):
        sections.append(Section("Shelf life", [_trends(tables), _shelf_lives(lives)]))
    if len(tables["lot_decisions"]):
        sections.append(lot_section(tables, limits))
    if len(tables["panelist_qualification"]):
        sections.append(qualification_section(tables, limits))
    return sections


def lot_section(tables: Tables, limits: LotLimits, both_ways: bool = True) -> Section:
    lots = tables["lot_decisions"]
    gaps = tables["control_comparisons"].join(lots.select("product", "decision"), on="product")
    return Section(
        "Lots against the control",
        [_decisions(lots, limits), _against_control(gaps, both_ways), _gaps(gaps)],
    )


def qualification_section(tables: Tables, limits: PassMarks) -> Section:
    return Section(
        "Qualification",
        [
            _people(tables["panelist_qualification"], limits),
            _defect_grid(tables["defect_counts"], limits),
            _sittings(tables["sitting_counts"], limits),
            confusion_listing(tables["confusions"]),
        ],
    )


def _decisions(lots: pl.DataFrame, limits: LotLimits) -> Listing:
    rows = by_gravity(lots, "product", "decision", DECISIONS).select(
        "product", "decision", "reasons"
    )
    return Listing(
        "Decisions",
        "The margin is the largest acceptable gap from the control. "
        f"A lot is accepted when every attribute is within its margin with a probability of "
        f"{limits.lot_probability:.0%}, and rejected when one is beyond it with that probability. "
        "Either takes at least three people who scored both on the same day.",
        ["Lot", "Decision", "Why"],
        [[lot, Cell(decision, DECISIONS[decision]), why] for lot, decision, why in rows.rows()],
    )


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
        "Each lot against the control",
        "Bars are 95% intervals, and a dashed line is the margin. Marks show the decision on the "
        "lot as a whole.",
        spec(chart),
        {"rows": rows},
        [ATTRIBUTE],
    )


def _gaps(gaps: pl.DataFrame) -> Listing:
    return Listing(
        "Every attribute of every lot",
        "Each taster's scores are compared with their own scores of the control.",
        [
            "Lot",
            "Attribute",
            "Lot less control",
            "Largest acceptable gap",
            "Chance of being beyond it",
            "Tasters",
        ],
        [
            [
                row["product"],
                row["attribute"],
                ranged(row),
                number(row["margin"]),
                chance(row["p_beyond"]),
                str(row["tasters"]),
            ]
            for row in in_order(gaps, "product", "attribute").to_dicts()
        ],
        folded=len(gaps) > 12,
    )


def _trends(tables: Tables) -> Figure | None:
    lives = tables["shelf_life"]
    if tables["product_trends"].is_empty():
        return None
    size = (pl.col("estimate").abs() / pl.col("margin")).max().over("attribute")
    rows = in_order(tables["product_trends"], "attribute", "product").sort(
        -size, maintain_order=True
    )
    base = source("rows").encode(
        x=alt.X(
            "time:Q",
            title="Age",
            scale=alt.Scale(nice=False, zero=False),
            axis=alt.Axis(tickCount=6),
        )
    )
    y = alt.Y("estimate:Q", title="Change (score units)")
    tips = [
        "time:Q",
        *(alt.Tooltip(f"{name}:Q", format=".2f") for name in ("estimate", "lo", "hi")),
    ]
    columns = min(len(lives), 3)
    cell = alt.layer(
        base.mark_area(color=BLUE, opacity=0.15).encode(
            y=alt.Y("lo:Q", title="Change (score units)"), y2="hi:Q"
        ),
        base.mark_line(color=BLUE).encode(y=y),
        base.mark_circle(color=charts.INK, opacity=1).encode(y="raw_change:Q", tooltip=tips),
        *(
            base.mark_line(color=RED, strokeDash=[5, 4], strokeWidth=1).encode(y=f"{name}:Q")
            for name in ("margin", "minus")
        ),
    ).properties(width=800 // columns - 20, height=200)
    header = alt.Header(labelFontSize=13, labelLimit=800 // columns - 20)
    return Figure(
        "Change since the first tasting",
        f"Age is by {lives['unit'][0]}. The line is the trend, with its 95% interval, and the "
        "dots are the panel's own changes, from the control if there is one. The dashed lines are "
        "the margin.",
        spec(
            cell.facet(
                alt.Facet("product:N", title=None, header=header, sort=None), columns=columns
            )
        ),
        {"rows": rows.with_columns(minus=-pl.col("margin"))},
        [ATTRIBUTE],
    )


def _shelf_lives(lives: pl.DataFrame) -> Listing:
    return Listing(
        "When each product first passes the margin",
        f"By {lives['unit'][0]}. The earliest and the latest bound a 95% interval.",
        [
            "Product",
            "First attribute",
            "Likeliest",
            "Earliest",
            "Latest",
            "Oldest tasted",
            "Lacking",
        ],
        [
            [
                row["product"],
                row["attribute"] or "–",
                *(
                    "not reached" if row[n] is None else f"{float(f'{row[n]:.3g}'):g}"
                    for n in ("estimate", "lo", "hi", "last_time")
                ),
                row["reasons"] or "",
            ]
            for row in in_order(lives, "product").to_dicts()
        ],
    )


def count_cells(row: dict, limits: PassMarks) -> list[Cell]:
    """A row's hits and false alarms, marked where they miss their limit."""

    def cell(count: str, total: str, rate: float | None, poor: bool) -> Cell:
        text = f"{row[count]} of {row[total]} ({rate:.0%})" if row[total] else "–"
        return Cell(text, "caution" if poor else "plain")

    hits, alarms = row["hit_rate"], row["false_alarm_rate"]
    return [
        cell("hits", "spikes", hits, hits is not None and hits < limits.hit_rate),
        cell("false_alarms", "controls", alarms, (alarms or 0) > limits.false_alarm_rate),
    ]


def _people(people: pl.DataFrame, limits: PassMarks) -> Listing:
    return Listing(
        "Hits and false alarms",
        "A hit is a spike that was found, or a reference scored within its range. A false alarm is "
        f"a defect found in a clean control. To qualify takes {limits.hit_rate:.0%} hits, and at "
        f"most {limits.false_alarm_rate:.0%} false alarms. Borderline misses that, but perhaps by "
        "chance, or has yet to be tested enough.",
        ["Panelist", "Verdict", "Hits", "False alarms", "Why"],
        [
            [
                row["panelist"],
                Cell(row["verdict"], QUALIFICATIONS[row["verdict"]]),
                *count_cells(row, limits),
                row["reasons"] or "",
            ]
            for row in by_gravity(people, "panelist", "verdict", QUALIFICATIONS).to_dicts()
        ],
    )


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
    if cells.is_empty():
        return None
    chart = charts.grid(cells["attribute"].unique().to_list(), states, least=44)
    return Figure(
        "Who finds what", "Hits out of servings, for each defect.", spec(chart), {"cells": cells}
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
    return Listing(
        "What was mistaken for what",
        "The commonest mistakes come first, and plain misses last.",
        ["Served", "Taken for", "Times", *["Most often by"] * named],
        [
            [row["spiked"], row["named"] or "nothing", str(row["times"]), *[row["who"]] * named]
            for row in rows.to_dicts()
        ],
        folded=len(rows) > 15,
    )
