"""The section of a report on shelf life."""

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order
from dagster_taste.report.charts import BLUE, RED, source, spec
from dagster_taste.report.listings import listing
from dagster_taste.report.page import ATTRIBUTE, Figure, Published, Report, Section, Tables
from .tables import SHELF_LIFE


def report(published: Published) -> Report:
    lives = published.tables[SHELF_LIFE.name]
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
    return Report([Section("Shelf life", [_trends(published.tables), passing])], attribute=first)


def _time(time: float | None) -> str:
    return "not reached" if time is None else f"{float(f'{time:.3g}'):g}"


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
