"""Charts of a panel's studies in order of date."""

from typing import Any

import altair as alt
import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order
from dagster_taste.report.charts import BLUE, RED, SOFT, source, spec
from dagster_taste.report.drift import followed_product
from dagster_taste.report.page import ATTRIBUTE, Control, Figure
from dagster_taste.tables.history import ALERT_OPENINGS

_PANELIST = Control("panelist", "Panelist")
_MARKS = {"this study alone": (SOFT, "circle"), "alert": (RED, "triangle-up")}
_PRESENCE = {"attended": "#dbe7f0", "in part": "#f7dfa8", "absent": RED}


def control_charts(rows: pl.DataFrame) -> Figure | None:
    """From dated rows of `panelist_history`."""
    if (rows := rows.drop_nulls("noise")).is_empty():
        return None
    marks = {
        f"{name}_mark": pl.when(pl.col("alert").str.contains(words, literal=True))
        .then(pl.lit("alert"))
        .otherwise(pl.lit("this study alone"))
        for name, words in ALERT_OPENINGS.items()
    }
    chart = alt.vconcat(
        _control("noise", "Noise (lower is better)"),
        _control("scale_use", "Scale use (higher is better)"),
    )
    return Figure(
        "Control charts",
        "The blue line is the running estimate, with its 95% interval; 1 was typical in the "
        "panel's first study. One study beyond the dashed limit raises an alert, and so can "
        "several near it, unless both measures have moved together, which is only a change of "
        "range. A triangle is an alert on that measure. A dot differs from the figure in that "
        "study's report, which is drawn toward the panel, and has 1 for what was typical that day.",
        spec(chart),
        {"rows": rows.with_columns(pl.col("alert").fill_null("none"), **marks)},
        [_PANELIST],
    )


def rate_charts(rows: pl.DataFrame) -> Figure | None:
    """From dated rows of `panelist_history`."""
    rates = ("study_hit_rate", "study_false_alarm_rate")
    rows = rows.filter(pl.coalesce(rates).is_not_null())
    if rows.is_empty():
        return None
    return Figure(
        "Hits and false alarms",
        "In each study with known answers. A harder study lowers everybody's hits.",
        spec(charts.rate_lines(_when(), *rates)),
        {"rows": rows.select("panelist", "when", *rates)},
        [_PANELIST],
    )


def lot_chart(rows: pl.DataFrame) -> Figure | None:
    """From a panel's `control_comparisons`, with each lot's `decision` and `when`."""
    if rows.is_empty():
        return None
    rejected = (pl.col("p_beyond") > 0.5).sum().over("attribute").cast(int)
    rows = in_order(rows, "attribute", "product").sort(-rejected, maintain_order=True)
    rows = rows.with_columns(
        verdict="decision",
        minus=-pl.col("margin"),
        place=pl.int_range(pl.len()).over("attribute", "when"),
    )
    title = "Lot less control (score units)"
    base = source("rows").encode(x=_when(), xOffset="place:O")
    tips = ["study:N", "product:N", "verdict:N", alt.Tooltip("estimate:Q", format=".2f")]
    margin = (
        source("rows")
        .mark_tick(color=RED, opacity=0.8, thickness=1.5, size=800 // rows["when"].n_unique() - 4)
        .encode(x=_when())
    )
    layers = [
        charts.upright(0, channel="y"),
        margin.encode(y="max(margin):Q"),
        margin.encode(y="min(minus):Q"),
        base.mark_rule(color="#8fa6b8", strokeWidth=2).encode(
            y=alt.Y("lo:Q", axis=alt.Axis(title=title)), y2="hi:Q"
        ),
        base.mark_point(filled=True, size=80, opacity=1).encode(
            y="estimate:Q", tooltip=tips, **charts.by_verdict("lot")
        ),
    ]
    return Figure(
        "Lots against the control",
        "Each mark is a lot, with its 95% interval. The red strokes are the margin; in difference "
        "from control only the upper one counts. Point at a mark for its name.",
        spec(alt.LayerChart(layer=layers, width=800, height=260)),
        {"rows": rows.drop("reasons")},
        [ATTRIBUTE],
    )


def product_chart(rows: pl.DataFrame) -> Figure | None:
    """From dated rows of `product_history`. It starts at one with an alert, or else a target."""
    if rows.is_empty():
        return None
    rows = in_order(rows.with_columns(product=followed_product()), "product", "attribute")
    has = [pl.col(n).count().over("product", "attribute") == 0 for n in ("alert", "target_lo")]
    mark = pl.when(pl.col("alert").is_null()).then(pl.lit("steady")).otherwise(pl.lit("alert"))
    rows = (
        rows.sort(has, maintain_order=True)
        .with_columns(mark=mark)
        .rename({"attribute": "followed"})
    )
    base = source("rows").encode(x=_when())
    y = alt.Y(
        "estimate:Q", axis=alt.Axis(title="The panel's mean score"), scale=alt.Scale(zero=False)
    )
    marks = ["steady", "alert"]
    layers = [
        base.mark_bar(color="#dcebdf", width=alt.RelativeBandSize(1)).encode(
            y=alt.Y("target_lo:Q", scale=alt.Scale(zero=False)), y2="target_hi:Q"
        ),
        base.mark_rule(color="#8fa6b8", strokeWidth=2).encode(y="lo:Q", y2="hi:Q"),
        base.mark_line(color=BLUE).encode(y=y),
        base.mark_point(filled=True, size=70, opacity=1).encode(
            y=y,
            color=alt.Color("mark:N", title=None, scale=alt.Scale(range=[BLUE, RED], domain=marks)),
            shape=alt.Shape(
                "mark:N", title=None, scale=alt.Scale(range=["circle", "triangle-up"], domain=marks)
            ),
            tooltip=["study:N", alt.Tooltip("estimate:Q", format=".2f"), "alert:N"],
        ),
    ]
    chart = alt.LayerChart(layer=layers, width=800, height=240, usermeta=charts.FITS)
    return Figure(
        "A product from study to study",
        "Bars are 95% intervals, and the green band is the target, where there is one. An alert "
        "means that the whole panel scores it otherwise than before.",
        spec(chart),
        {"rows": rows.drop("panel", "date")},
        [Control("product", "Product"), Control("followed", "Attribute")],
    )


def attendance_grid(rows: pl.DataFrame) -> Figure:
    short = pl.col("servings") < pl.col("usual_servings")
    cells = in_order(rows, "panelist").select(
        "panelist",
        "study",
        "when",
        "servings",
        state=pl.when(~pl.col("attended"))
        .then(pl.lit("absent"))
        .when(short)
        .then(pl.lit("in part"))
        .otherwise(pl.lit("attended")),
    )
    signs = {"attended": "•", "in part": "/", "absent": "×"}
    base = source("cells").encode(
        x=_when(overlap=False),
        y=charts.names_axis("panelist", grid=False),
        tooltip=["panelist:N", "study:N", "servings:Q", "state:N"],
    )
    fill = alt.Fill("state:N", title=None).scale(
        domain=list(_PRESENCE), range=list(_PRESENCE.values())
    )
    ink = alt.when(alt.datum.state == "absent").then(alt.value("white"))
    chart = alt.layer(
        base.mark_rect(stroke="white", strokeWidth=2).encode(fill=fill),
        base.mark_text().encode(text="sign:N", color=ink.otherwise(alt.value(charts.INK))),
    ).properties(width=min(660, 60 * cells["when"].n_unique()), height=alt.Step(20))
    return Figure(
        "Who came",
        "• attended; / scored fewer servings than most; × absent. A row is blank before someone "
        "joined, and once they have missed three studies after their last.",
        spec(chart),
        {"cells": cells.with_columns(sign=pl.col("state").replace_strict(signs))},
    )


def attribute_charts(rows: pl.DataFrame) -> Figure:
    def line(column: str, title: str, **axis: Any) -> alt.Chart:
        y = alt.Y(f"{column}:Q", title=title, axis=alt.Axis(tickCount=4, **axis))
        return (
            source("rows")
            .mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=45))
            .encode(x=_when(), y=y, tooltip=["study:N", alt.Tooltip(f"{column}:Q", format=".3~r")])
            .properties(width=800, height=120)
        )

    chart = alt.vconcat(
        line("noise", "Noise (score units)"),
        line("discrimination_f", "How clearly products differ (F)"),
        line("share_different", "Pairs called different", format=".0%"),
    )
    return Figure(
        "Noise and discrimination",
        "Noise is that of a typical panelist. The two lower charts also depend on how different "
        "each study's products were, so a fall need not be the panel's doing.",
        spec(chart),
        {"rows": in_order(rows, "attribute")},
        [ATTRIBUTE],
    )


def _when(overlap: bool = True) -> alt.X:
    axis = alt.Axis(labelAngle=0 if overlap else -90, labelOverlap=overlap, labelSeparation=12)
    return alt.X("when:O", title=None, sort="ascending", axis=axis)


def _control(name: str, title: str) -> alt.LayerChart:
    def y(column: str) -> alt.Y:
        axis = alt.Axis(tickCount=5)
        return alt.Y(f"{column}:Q", title=title, scale=alt.Scale(zero=False), axis=axis)

    base = source("rows").encode(x=_when())
    colours, shapes = zip(*_MARKS.values(), strict=True)
    shown = {f"study_{name}": "This study", name: "Running", f"{name}_limit": "Limit"}
    tips = [alt.Tooltip(f"{column}:Q", title=t, format=".2f") for column, t in shown.items()]
    layers = [
        base.mark_area(color=BLUE, opacity=0.12).encode(y=y(f"{name}_lo"), y2=f"{name}_hi:Q"),
        # An area and a line need two studies to show.
        base.mark_rule(color=BLUE, opacity=0.3).encode(y=y(f"{name}_lo"), y2=f"{name}_hi:Q"),
        base.mark_tick(color=BLUE, opacity=1, size=10, thickness=2).encode(y=y(name)),
        base.mark_line(color=BLUE).encode(y=y(name)),
        base.mark_line(color=RED, strokeDash=[5, 4], strokeWidth=1.2).encode(y=y(f"{name}_limit")),
        base.mark_tick(color=RED, size=8).encode(y=y(f"{name}_limit")),
        base.mark_point(filled=True, size=70, opacity=1).encode(
            y=y(f"study_{name}"),
            color=alt.Color(f"{name}_mark:N", title=None).scale(domain=list(_MARKS), range=colours),
            shape=alt.Shape(f"{name}_mark:N", title=None).scale(domain=list(_MARKS), range=shapes),
            tooltip=[alt.Tooltip("when:N", title="Date"), *tips, "alert:N"],
        ),
    ]
    return alt.LayerChart(layer=layers, width=800, height=170)
