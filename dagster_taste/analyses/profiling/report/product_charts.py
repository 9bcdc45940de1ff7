"""Charts of a profiling study's products."""

import math
from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from dagster_taste.report import charts, scatter
from dagster_taste.report.cells import in_order
from dagster_taste.report.charts import BLUE, FAINT, SOFT, source, spec, upright
from dagster_taste.report.page import ATTRIBUTE, Control, Figure
from ..settings import ProfileSettings
from .maps import any_parted, product_map

_COLOURS = [BLUE, "#d55e00", "#2f8f6b", "#a4508b", "#c98a12", "#1f2933"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
_RADIUS = 180
_MOST_LEVEL, _MOST_LINKS = 16, 60


def order_chart(effects: pl.DataFrame) -> Figure | None:
    rows = effects.drop_nulls("estimate").sort("position")
    if rows.is_empty():
        return None
    return Figure(
        "Serving order",
        "How much higher anything scores at each place in a sitting, with 95% intervals. The "
        "product means are adjusted for it.",
        spec(charts.intervals("Effect of the position (score units)", lines=[upright(0)])),
        {
            "rows": in_order(rows, "attribute").with_columns(
                label=pl.format("Position {}", "position")
            )
        },
        [ATTRIBUTE],
    )


def on_one_scale(
    frame: pl.DataFrame, column: str, settings: ProfileSettings
) -> tuple[pl.DataFrame, str]:
    """`column` as a percentage of each attribute's scale where those differ, and its unit."""
    scales = {name: settings.scale_of(name) for name in frame["attribute"].unique()}
    known = {name: scale for name, scale in scales.items() if scale}
    if len(known) < len(scales) or len(set(known.values())) == 1:
        return frame, "score units"
    low, high = (
        pl.col("attribute").replace_strict({name: scale[end] for name, scale in known.items()})
        for end in (0, 1)
    )
    share = 100 * (pl.col(column) - low) / (high - low)
    return frame.with_columns(share.alias(column)), "% of the scale"


def spider(means: pl.DataFrame, settings: ProfileSettings) -> Figure | None:
    rows = means.select("product", "attribute", mean=pl.coalesce("estimate", "raw_mean"))
    rows, unit = on_one_scale(in_order(rows.drop_nulls(), "product", "attribute"), "mean", settings)
    names = in_order(rows, "attribute")["attribute"].unique(maintain_order=True).to_list()
    if len(names) < 3:
        return None
    values = rows["mean"].to_numpy()
    low, high = min(0, math.floor(values.min())), math.floor(values.max()) + 1
    step = next(s * 10**e for e in range(-1, 300) for s in (1, 2, 5) if 5 * s * 10**e >= high - low)
    rings = [low + step * n for n in range(1, math.ceil((high - low) / step) + 1)]
    spokes = pl.DataFrame(_spoke(name, n, len(names)) for n, name in enumerate(names))

    def at(frame: pl.DataFrame) -> pl.DataFrame:
        reach = (pl.col("mean") - low) / (rings[-1] - low)
        return frame.with_columns(x=reach * pl.col("x"), y=reach * pl.col("y"))

    corners = spokes.select(pl.col("attribute").cast(rows["attribute"].dtype), "step", "x", "y")
    shapes = at(rows.join(corners, on="attribute", maintain_order="left"))
    web = at(corners.join(pl.DataFrame({"mean": [float(r) for r in rings]}), how="cross"))
    longest = max(map(len, spokes["text"]))
    overhang = 7 * longest if len(names) > _MOST_LEVEL else 18
    few = rows["product"].n_unique() <= len(_COLOURS)
    return Figure(
        "Spider plot",
        f"Each product's means, in {unit}, from {low:g} at the centre."
        + ("" if few else " The other products are grey."),
        spec(_spider_chart(few, overhang)),
        {
            "shapes": shapes,
            "others": shapes.head(0 if few else shapes.height).rename({"product": "other"}),
            "web": web,
            "spokes": spokes,
        },
        [] if few else [Control("product", "Product")],
    )


def _spoke(name: str, index: int, count: int) -> dict[str, Any]:
    turn = 360 * index / count
    x, y = math.sin(math.radians(turn)), math.cos(math.radians(turn))
    # Level names would collide at the top and bottom of a crowded web.
    radial = count > _MOST_LEVEL
    side = "left" if turn < 180 else "right"
    return {
        "attribute": name,
        "text": scatter.shortened(name, 40),
        "step": index,
        "x": x,
        "y": y,
        "text_x": 1.06 * x,
        "text_y": (1.06 if radial or abs(x) > 0.01 else 1.12) * y,
        "angle": (turn - (90 if turn < 180 else 270)) % 360 if radial else 0.0,
        "align": side if radial or abs(x) > 0.01 else "center",
    }


def _spider_chart(few: bool, overhang: int) -> alt.LayerChart:
    scale = alt.Scale(domain=[-1.2, 1.2], nice=False)
    x, y = alt.X("x:Q", axis=None, scale=scale), alt.Y("y:Q", axis=None, scale=scale)
    legend = alt.Legend(title=None, direction="vertical", symbolOpacity=1, offset=overhang)
    colour = alt.Color("product:N", sort=None, legend=legend, scale=alt.Scale(range=_COLOURS))
    shape = alt.Shape("product:N", sort=None, legend=legend, scale=alt.Scale(range=_SHAPES))
    shapes, spokes = source("shapes").encode(x=x, y=y), source("spokes")

    def closed(data: str, group: str, **style: Any) -> alt.Chart:
        return scatter.outlines(data, group, interpolate="linear-closed", **style).encode(x=x, y=y)

    layers = [
        closed("web", "mean", color="#dde2e7"),
        spokes.mark_rule(color="#dde2e7").encode(x=x, y=y, x2=alt.datum(0), y2=alt.datum(0)),
        *([] if few else [closed("others", "other", color=FAINT)]),
        closed("shapes", "product", strokeWidth=1.8).encode(color=colour.legend(None)),
        shapes.mark_point(filled=True, size=50, opacity=1).encode(
            color=colour, shape=shape, tooltip=["product:N", "attribute:N", "mean:Q"]
        ),
        source("web")
        .transform_filter("datum.step == 0")
        .mark_text(align="right", dx=-6, color=SOFT)
        .encode(x=x, y=y, text="mean:Q"),
        spokes.mark_text(
            align=alt.ExprRef("datum.align"), angle=alt.ExprRef("datum.angle"), fontSize=12
        ).encode(x=alt.X("text_x:Q", axis=None), y=alt.Y("text_y:Q", axis=None), text="text:N"),
    ]
    chart = alt.LayerChart(layer=layers, width=2.4 * _RADIUS, height=2.4 * _RADIUS)
    # Shared, the colours and the shapes would get a legend each.
    return chart.resolve_scale(color="independent", shape="independent")


def product_maps(
    scores: pl.DataFrame, differences: pl.DataFrame, settings: ProfileSettings
) -> list[Figure]:
    """They part no products that the published verdicts do not."""
    pairs = differences.group_by("product_a", "product_b").agg(
        apart=(pl.col("verdict") == "different").any()
    )
    if not pairs["apart"].any():
        return []
    close = pairs.filter(apart=False).drop("apart").sort(pl.all())
    scores, unit = on_one_scale(scores, "score", settings)
    found = product_map(scores, settings.seed)
    # A PCA parts even pure noise, and its ellipses would then show differences that are not there.
    if found is None or found.p_chance > 0.05:
        return []
    if any_parted(found.ellipses, close):
        found = replace(found, ellipses=found.ellipses.clear())
    ends = found.products
    links = close.join(ends, left_on="product_a", right_on="product").join(
        ends, left_on="product_b", right_on="product"
    )
    links = links if len(links) <= _MOST_LINKS else links.clear()
    extent = pl.concat([frame.select("x", "y") for frame in (found.products, found.ellipses)])
    x, y = scatter.padded(extent["x"]), scatter.padded(extent["y"])
    # One unit is as long on both axes, or distances would mislead.
    per_pixel = max((x[1] - x[0]) / 760, (y[1] - y[0]) / 440)
    x, y = (
        (sum(span) / 2 - per_pixel * size / 2, sum(span) / 2 + per_pixel * size / 2)
        for span, size in ((x, 760), (y, 440))
    )
    plane, square, span = scatter.Plane(760, 440), scatter.Plane(500, 500), (-1.5, 1.5)
    ellipses = scatter.outlines("ellipses", "product", color="#8fa6b8", fill=BLUE, fillOpacity=0.06)
    joined = (
        source("links")
        .mark_rule(color=SOFT, strokeDash=[4, 4])
        .encode(x="x:Q", y="y:Q", x2="x_right:Q", y2="y_right:Q")
    )
    titles = scatter.component_titles("Component", found.explained, f"; {unit}")
    correlations = scatter.component_titles("Correlation with component", found.explained)
    caption = (
        "Products that taste alike lie close. The map is turned to part them as far as it can, so "
        "it overstates small differences: go by the letters."
    )
    under = []
    if len(links):
        caption += " A dashed line joins products that are not shown to differ on any attribute."
        under.append(joined)
    if len(found.ellipses):
        caption += " An ellipse is where a product would fall with 95% of other such panels."
        under.append(ellipses)
    return [
        Figure(
            "Product map",
            caption,
            spec(plane.chart(*titles, under)),
            {
                "points": plane.placed(found.products.rename({"product": "label"}), x, y),
                "ellipses": found.ellipses,
                "links": links,
            },
        ),
        Figure(
            "What the map's directions mean",
            "Products that lie in an attribute's direction score high on it. The circles mark "
            "where the map explains half, and all, of how the products differ on it.",
            spec(square.chart(*correlations, [scatter.outlines("circles", "ring")])),
            {
                "points": square.placed(
                    found.attributes.rename({"attribute": "label"}), span, span
                ),
                "circles": scatter.correlation_circles(),
            },
        ),
    ]
