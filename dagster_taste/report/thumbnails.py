"""The headline tables' key charts as small SVGs. Starting Vega for these would cost seconds."""

from collections.abc import Iterable

import polars as pl

from dagster_taste.report.html import TEMPLATES
from dagster_taste.report.page import Measure
from dagster_taste.study import counted

_MOST_ROWS = 20


def panel_thumbnail(performance: pl.DataFrame) -> str:
    verdict = pl.col("verdict")
    rows = performance.sort(verdict != "flag", verdict != "watch", -pl.col("noise"), "panelist")
    panels = [
        (title, 1.0, rows.select(estimate=name, lo=f"{name}_lo", hi=f"{name}_hi"))
        for name, title in (("scale_use", "Scale use (× the mean)"), ("noise", "Noise (× typical)"))
    ]
    return _draw(rows["panelist"], rows["verdict"], panels)


def differences_thumbnail(differences: pl.DataFrame, measures: Iterable[Measure]) -> str:
    """Where there are attributes, it shows the widest difference on each."""
    measure = next(each for each in measures if each.name in differences["measure"])
    differences = differences.filter(measure=measure.name)
    if differences["attribute"].count():
        widest = differences.sort(-pl.col("estimate").abs(), nulls_last=True, maintain_order=True)
        differences = widest.unique("attribute", keep="first", maintain_order=True)
    pair = pl.concat_str("product_a", "product_b", separator=" vs ").fill_null("The two products")
    labels = differences.select(pl.concat_str("attribute", pair, separator=": ", ignore_nulls=True))
    panel = (measure.title, measure.neutral, differences.select("estimate", "lo", "hi"))
    return _draw(labels.to_series(), differences["verdict"], [panel])


def _draw(
    labels: pl.Series, verdicts: pl.Series, panels: list[tuple[str, float, pl.DataFrame]]
) -> str:
    """Each panel is a title, a reference value, and rows of estimate, lo and hi."""
    width, drawn = 440 // len(panels) - 40, []
    for title, reference, frame in panels:
        shown = frame.head(_MOST_ROWS)
        values = shown.unpivot()["value"].drop_nulls()
        finite = [reference, *values.filter(values.is_finite())]
        low, high = min(finite), max(finite)
        if high == low or values.is_infinite().any():
            high += 1
        pixels = shown.select(((pl.all().clip(low, high) - low) * width / (high - low)).round(1))
        at = round((reference - low) * width / (high - low), 1)
        ticks = [(x, f"{v:.2f}") for x, v in ((0, low), (width, high)) if abs(x - at) > 32]
        drawn.append((title, at, [*ticks, (at, f"{reference:g}")], pixels.rows()))
    rest = len(labels) - _MOST_ROWS
    return TEMPLATES.get_template("thumbnail.svg").render(
        rows=list(zip(labels, verdicts, strict=True))[:_MOST_ROWS],
        panels=drawn,
        width=width,
        rest=f"and {counted(rest, 'more row')}" if rest > 0 else "",
    )
