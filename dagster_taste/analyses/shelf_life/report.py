"""The section of a report on shelf life."""

from typing import Any

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order
from dagster_taste.report.charts import BLUE, RED, source, spec
from dagster_taste.report.listings import listing
from dagster_taste.report.page import ATTRIBUTE, Element, Figure, Published, Report, Section, Tables
from .headlines import whole
from .tables import SHELF_LIFE, SHELF_LIFE_RISK

# Layers can be set side by side only if they share this very object.
_ROWS = source("rows")
_AGE = alt.X(
    "time:Q", scale=alt.Scale(nice=False, zero=False), axis=alt.Axis(tickCount=6, title="Age")
)


def report(published: Published) -> Report:
    lives = published.tables[SHELF_LIFE.name]

    def _time(time: float | None) -> str:
        return "not reached" if time is None else f"{whole(time, lives['unit'][0]):g}"

    passing = listing(
        "When each product first passes the margin",
        f"By {lives['unit'][0]}. The earliest and the latest bound a 95% interval.",
        in_order(lives, "product"),
        {
            "Product": "product",
            "First attribute": "attribute",
            "Likeliest": ("estimate", _time),
            "Earliest": ("lo", _time),
            "Latest": ("hi", _time),
            "Oldest tasted": ("last_time", _time),
            "Lacking": "reasons",
        },
    )
    first = lives.sort("estimate", nulls_last=True)["attribute"][0]
    blocks: list[Element | None] = [_risk(published.tables), passing, _trends(published.tables)]
    return Report([Section("Shelf life", blocks, ["Shelf life"])], attribute=first)


def _stated(rows: pl.DataFrame, lives: pl.DataFrame) -> pl.DataFrame:
    """The rows with the times that the opening sentence gives."""
    stated = lives.select(
        "product", life="estimate", earliest="lo", latest=pl.coalesce("hi", "last_time")
    )
    return rows.join(stated, on="product", maintain_order="left")


def _stated_marks() -> list[alt.Chart]:
    return [
        _ROWS.mark_rect(color=charts.AMBER, opacity=0.15).encode(
            x="min(earliest):Q", x2="max(latest):Q"
        ),
        _ROWS.mark_rule(color=charts.AMBER, strokeWidth=2).encode(x="max(life):Q"),
    ]


def _by_product(layers: list[alt.Chart], products: int) -> dict[str, Any]:
    columns = min(products, 3)
    cell = alt.layer(*layers).properties(width=800 // columns - 20, height=200)
    header = alt.Header(labelFontSize=13, labelLimit=800 // columns - 20)
    return spec(
        cell.facet(alt.Facet("product:N", title=None, header=header, sort=None), columns=columns)
    )


def _risk(tables: Tables) -> Figure:
    lives = tables[SHELF_LIFE.name]
    y = alt.Y("probability:Q", title="Chance of being past the margin")
    curve = _ROWS.mark_line(color=BLUE).encode(
        x=_AGE, y=y.scale(domain=[0, 1]).axis(format=".0%", values=[0, 0.5, 1])
    )
    return Figure(
        "When it no longer keeps",
        f"Age is by {lives['unit'][0]}. The curve is the chance that any attribute has passed its "
        "margin. The amber line is the stated shelf life, where the curve reaches one half, and "
        "the amber band its range.",
        _by_product([*_stated_marks(), curve], len(lives)),
        {"rows": _stated(in_order(tables[SHELF_LIFE_RISK.name], "product"), lives)},
    )


def _trends(tables: Tables) -> Figure | None:
    lives = tables["shelf_life"]
    if tables["product_trends"].is_empty():
        return None
    size = (pl.col("estimate").abs() / pl.col("margin")).max().over("attribute")
    rows = in_order(tables["product_trends"], "attribute", "product").sort(
        -size, maintain_order=True
    )
    base = _ROWS.encode(x=_AGE)
    y = alt.Y("estimate:Q", title="Change (score units)")
    tips = [
        "time:Q",
        *(alt.Tooltip(f"{name}:Q", format=".2f") for name in ("estimate", "lo", "hi")),
    ]
    layers = [
        *_stated_marks(),
        base.mark_area(color=BLUE, opacity=0.15).encode(
            y=alt.Y("lo:Q", title="Change (score units)"), y2="hi:Q"
        ),
        base.mark_line(color=BLUE).encode(y=y),
        base.mark_circle(color=charts.INK, opacity=1).encode(y="raw_change:Q", tooltip=tips),
        *(
            base.mark_line(color=RED, strokeDash=[5, 4], strokeWidth=1).encode(y=f"{name}:Q")
            for name in ("margin", "minus")
        ),
    ]
    return Figure(
        "Change since the first tasting",
        f"Age is by {lives['unit'][0]}. The line is the trend, with its 95% interval, and the "
        "dots are the panel's own changes, from the control if there is one. The dashed lines are "
        "the margin. The amber marks are as above. They take in all attributes, and the ages "
        "between tastings, so they can come before this band reaches the margin.",
        _by_product(layers, len(lives)),
        {"rows": _stated(rows, lives).with_columns(minus=-pl.col("margin"))},
        [ATTRIBUTE],
    )
