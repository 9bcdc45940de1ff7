"""Charts of a profiling study's panelists."""

import math

import altair as alt
import numpy as np
import polars as pl

from dagster_taste.report import charts, scatter
from dagster_taste.report.cells import in_order
from dagster_taste.report.charts import BLUE, SOFT, source, spec, upright
from dagster_taste.report.page import ATTRIBUTE, Figure
from ..settings import Limits
from .maps import tucker

_SMALLEST_P = 1e-4
_MOST_NAMED = 20
_OVERALL = "▶ Verdict"
_STATES = {
    "fine": "#eef2f5",
    "worth practice": "#f7dfa8",
    "flagged": "#e9a79f",
    "not judged": "#ffffff",
}
_PROBLEMS = {
    "misses": ("M", "misses a difference that the panel finds"),
    "reversed": ("B", "scores backwards"),
    "noisy": ("N", "is noisy"),
    "disagrees": ("D", "disagrees"),
}


def problem_grid(attributes: pl.DataFrame, performance: pl.DataFrame) -> Figure:
    """Only flagged people have red, and each of them has some: their verdict is a cell too."""
    problem, verdict = pl.col("problem"), pl.col("verdict")
    letters = {name: letter for name, (letter, _) in _PROBLEMS.items()}
    unjudged = problem.is_null() & pl.col("scale_use").is_null()
    fine, practice, flagged, unknown = map(pl.lit, _STATES)
    grave = pl.when(verdict == "flag").then(flagged).otherwise(practice)
    people = performance.select("panelist", "verdict")
    overall = people.select(
        "panelist",
        attribute=pl.lit(_OVERALL),
        state=pl.when(verdict == "ok")
        .then(fine)
        .when(verdict == "unknown")
        .then(unknown)
        .otherwise(grave),
        marks=verdict.replace("unknown", "–"),
    )
    own = in_order(attributes.join(people, on="panelist"), "attribute").select(
        "panelist",
        pl.col("attribute").cast(pl.String),
        state=pl.when(problem.is_not_null())
        .then(grave)
        .when(unjudged)
        .then(unknown)
        .otherwise(fine),
        marks=pl.when(unjudged).then(pl.lit("–")).otherwise(problem.replace(letters).fill_null("")),
    )
    cells, rest = charts.rows_of_note(
        in_order(pl.concat([overall, own]), "panelist"), "fine", "not judged"
    )
    names = [_OVERALL, *own["attribute"].unique()]
    key = "; ".join(f"{letter} {meaning}" for letter, meaning in _PROBLEMS.values())
    return Figure(
        "Where the problems are",
        f"{key}. The verdict weighs all attributes together, so someone who is a little off on all "
        "of them can be flagged with no letter. One letter, other than a B, is a note for "
        f"practice and no verdict.{rest}",
        spec(charts.grid(names, _STATES, least=40)),
        {"cells": cells},
    )


def scale_use_against_noise(performance: pl.DataFrame, limits: Limits) -> Figure | None:
    points = _named(performance.rename({"scale_use": "x", "noise": "y"}).drop_nulls(["x", "y"]))
    if points.is_empty():
        return None
    points = _within_reach(_within_reach(points, "x", "scale_use"), "y", "noise")
    plane, bars = (
        scatter.Plane(760, 420),
        source("points").mark_rule(color=BLUE, opacity=0.35 if points.height < 20 else 0.15),
    )
    x = scatter.padded(
        pl.Series([*points["scale_use_lo"], *points["scale_use_hi"], limits.scale_use])
    )
    y = scatter.padded(pl.Series([*points["noise_lo"], *points["noise_hi"], limits.noise]))
    under = [
        bars.encode(x="scale_use_lo:Q", x2="scale_use_hi:Q", y="y:Q"),
        bars.encode(y="noise_lo:Q", y2="noise_hi:Q", x="x:Q"),
        upright(limits.scale_use, dashed=True),
        upright(limits.noise, dashed=True, channel="y"),
    ]
    titles = "Scale use (× the panel's mean)", "Noise (× a typical panelist's)"
    return Figure(
        "Scale use against noise",
        "Lower right is best: products well apart, with little scatter. Lower left and upper "
        "right are a small and a wide range, which do no harm by themselves. Bars are 95% "
        "intervals, and dashed lines the limits. Somebody far off is drawn at the edge, with their "
        "figure. Where names are crowded out, point at a mark.",
        spec(plane.chart(*titles, under, verdicts=True)),
        {"points": plane.placed(points.drop("reasons"), x, y)},
    )


def _within_reach(points: pl.DataFrame, axis: str, name: str) -> pl.DataFrame:
    """One outlier must not squeeze everybody else into a corner."""
    low, high = np.quantile(points[axis], [0.25, 0.75])
    room = max(4 * (high - low), 1.5)
    ends, value = (low - room, high + room), pl.col(axis)
    far = pl.format("{} ({})", "label", value.round(1))
    return points.with_columns(
        pl.col(axis, f"{name}_lo", f"{name}_hi").clip(*ends),
        label=pl.when(value.is_between(*ends)).then("label").otherwise(far),
    )


def profile_rows(scores: pl.DataFrame, means: pl.DataFrame) -> pl.DataFrame:
    """Each panelist's mean and range for each product, beside the panel's mean."""
    score = pl.col("score")
    panel = means.select("attribute", "product", panel=pl.coalesce("estimate", "raw_mean"))
    ranked = panel.sort("panel", "product").with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("attribute")
    )
    own = scores.group_by("attribute", "panelist", "product").agg(
        estimate=score.mean(), lo=score.min(), hi=score.max()
    )
    rows = own.join(ranked, on=["attribute", "product"]).sort("rank")
    return in_order(rows, "attribute", "panelist")


def ranges(profiles: pl.DataFrame) -> str:
    """What the bars are, in a study that has any."""
    repeated = (profiles["lo"] < profiles["hi"]).any()
    return ", with a bar from the lowest repeat to the highest" if repeated else ""


def profiles(rows: pl.DataFrame) -> Figure:
    products = rows["product"].n_unique()
    columns = 6 if products <= 8 else 4 if products <= 14 else 3
    x = alt.X(
        "rank:O", title="Product", axis=alt.Axis(labelAngle=0, labelOverlap=True, labelFontSize=10)
    )
    y = alt.Y("estimate:Q", title="Score", axis=alt.Axis(tickCount=4), scale=alt.Scale(zero=False))
    base = alt.Chart().encode(x=x)
    tips = ["panelist:N", "product:N", alt.Tooltip("estimate:Q", title="their mean"), "panel:Q"]
    cell = alt.layer(
        base.mark_line(color=SOFT, strokeDash=[4, 3], strokeWidth=1.2).encode(y="panel:Q"),
        base.mark_rule(color="#8fa6b8").encode(y="lo:Q", y2="hi:Q"),
        base.mark_line(color=BLUE, strokeWidth=1.5).encode(y=y),
        base.mark_circle(color=BLUE, opacity=1, size=24).encode(y=y, tooltip=tips),
        data=alt.NamedData(name="rows"),
    ).properties(width=840 // columns - 12, height=90)
    # By position, since two long names may shorten to the same text.
    header = alt.Header(labelFontSize=12, labelPadding=6, labelExpr="slice(datum.value, 5)")
    grid = cell.facet(alt.Facet("title:N", title=None, header=header), columns=columns, spacing=12)
    key = (
        source("key")
        .mark_text(align="left", fontSize=12)
        .encode(y=alt.Y("line:O", axis=None), x=alt.value(0), text="text:N")
        .properties(height=alt.Step(17), width=700)
    )
    people = in_order(rows.select("panelist").unique(), "panelist")["panelist"]
    titles = {who: f"{n:05}{scatter.shortened(who, 16)}" for n, who in enumerate(people)}
    per_line = max(1, 115 // (max(map(len, rows["product"].unique())) + 8))
    legend = (
        rows.unique(["attribute", "rank"])
        .sort("rank")
        .group_by("attribute", line=(pl.col("rank") - 1) // per_line, maintain_order=True)
        .agg(text=pl.format("{} = {}", "rank", "product").str.join(" \xa0·\xa0 "))
    )
    return Figure(
        "Each panelist against the panel",
        f"The solid line is the panelist's score{ranges(rows)}. The dashed line is the panel. "
        "Products are in the panel's rising order.",
        spec(alt.vconcat(key, grid)),
        {"rows": rows.with_columns(title=pl.col("panelist").replace_strict(titles)), "key": legend},
        [ATTRIBUTE],
    )


def p_against_mse(mam: pl.DataFrame, performance: pl.DataFrame) -> Figure | None:
    points = mam.select(
        "panelist",
        "attribute",
        x=pl.col("repeatability_sd") ** 2,
        y=pl.col("discrimination_p").clip(_SMALLEST_P).log10(),
    ).drop_nulls()
    if points.is_empty():
        return None
    plane = scatter.Plane(760, 340)
    placed = [
        plane.placed(group, scatter.padded(pl.Series([0.0, *group["x"]]), 0.06), (-4.4, 0.3))
        for group in _by_attribute(points, performance)
    ]
    chart = plane.chart(
        "Scatter between repeats (MSE)",
        "Chance of such differences by luck (p)",
        [upright(math.log10(0.05), dashed=True, channel="y")],
        verdicts=True,
        values=[0, -1, -2, -3, -4],
        labelExpr="(datum.value < -3.5 ? '≤ ' : '') + format(pow(10, datum.value), '.4~f')",
    )
    return Figure(
        "p against MSE",
        "Lower left is best: under the dashed line a panelist tells the products apart, and to "
        "the left they give the same product much the same score. Marks are overall verdicts.",
        spec(chart),
        {"points": pl.concat(placed)},
        [ATTRIBUTE],
    )


def tucker_plot(scores: pl.DataFrame, performance: pl.DataFrame) -> Figure | None:
    if (found := tucker(scores)) is None:
        return None
    loadings = found.loadings.cast({"attribute": scores["attribute"].dtype})
    plane, span = scatter.Plane(500, 500), (-1.35, 1.35)
    placed = [plane.placed(g, span, span) for g in _by_attribute(loadings, performance)]
    titles = scatter.component_titles("Correlation with component", found.explained)
    return Figure(
        "Tucker-1",
        "Panelists who agree sit together near the outer circle; someone opposite scores the "
        "attribute backwards. Inside the inner circle, the chart shows under half of a "
        "panelist's pattern. With three products everyone is on the outer circle, and products "
        "that someone missed pull them inwards.",
        spec(plane.chart(*titles, [scatter.outlines("circles", "ring")], verdicts=True)),
        {"points": pl.concat(placed), "circles": scatter.correlation_circles()},
        [ATTRIBUTE],
    )


def _named(points: pl.DataFrame) -> pl.DataFrame:
    """Those who need attention come first, and so get their names placed."""
    verdict = pl.col("verdict")
    ordered = in_order(points, "panelist").sort(
        verdict != "flag", verdict != "watch", maintain_order=True
    )
    few = points["panelist"].n_unique() <= _MOST_NAMED
    return ordered.rename({"panelist": "label"}).with_columns(named=(verdict != "ok") | few)


def _by_attribute(points: pl.DataFrame, performance: pl.DataFrame) -> list[pl.DataFrame]:
    named = _named(points.join(performance.select("panelist", "verdict"), on="panelist"))
    return in_order(named, "attribute").partition_by("attribute", maintain_order=True)
