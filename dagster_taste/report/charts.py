"""The charts' look, and the chart that most results share: estimates with intervals."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import polars as pl

from dagster_taste.errors import UsageError
from dagster_taste.report.page import Figure
from dagster_taste.study import listed

INK, SOFT, FAINT, BLUE, AMBER, RED = (
    "#1f2933",
    "#5a6672",
    "#c5ccd3",
    "#23608c",
    "#c98a12",
    "#b23b2e",
)
WIDTH, _MOST_ROWS = 560, 20
FITS = {"fits": True}
"""Marks a chart that can be narrowed for a phone. Any other shrinks as a whole."""

_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": SOFT}
_CONFIG = {
    "font": "system-ui, sans-serif",
    "view": {"stroke": None},
    "axis": _TEXT
    | {"titleFontWeight": 400, "gridColor": "#edf0f3", "domainColor": FAINT, "tickColor": FAINT},
    "axisY": {"labelLimit": 0},
    "legend": _TEXT | {"titleFontWeight": 400, "orient": "top", "labelLimit": 0},
    "text": {"color": INK, "fontSize": 11},
}
_VERDICTS = {
    "panelist": (["ok", "watch", "flag", "unknown"], [BLUE, AMBER, RED, SOFT]),
    "pair": (["different", "similar", "inconclusive"], [BLUE, "#2f7d5b", SOFT]),
    "lot": (["accept", "retest", "reject"], ["#2f7d5b", AMBER, RED]),
}
_SHAPES = ["circle", "diamond", "square", "cross"]


def source(name: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name=name))


def spec(chart: Any) -> dict[str, Any]:
    """Checking against Vega-Lite's schema is slow, and is left to the tests."""
    return chart.to_dict(validate=False) | {"config": _CONFIG}


def standalone(figure: Figure, choices: Mapping[str, object]) -> alt.TopLevelMixin:
    """A figure as an Altair chart that holds its data, with each control at one value."""
    data, columns = dict(figure.data), [control.column for control in figure.controls]
    names: list[str] = []
    if unknown := choices.keys() - set(columns):
        raise UsageError(f"No control is called {listed(unknown)}. There are: {columns}.")
    for control in figure.controls:
        column = control.column
        offered = next(iter(data.values()))[column].unique(maintain_order=True)
        usual = (
            control.start
            if control.start in list(offered)
            else offered[-1 if control.slider else 0]
        )
        chosen = choices.get(column, usual)
        names.append(str(chosen))
        if chosen not in offered.to_list():
            raise UsageError(f"{column} can be {listed(offered, 20)}, and not {chosen!r}.")
        data = {
            n: rows.filter(pl.col(column) == pl.lit(chosen)) if column in rows else rows
            for n, rows in data.items()
        }
    datasets = figure.spec.get("datasets", {}) | {
        n: json.loads(r.write_json()) for n, r in data.items()
    }
    title = ": ".join(filter(None, [figure.title, ", ".join(names)]))
    return alt.Chart.from_dict(figure.spec | {"datasets": datasets, "title": title})


def by_verdict(of: str) -> dict[str, Any]:
    """Colour and shape together, so that neither is the only signal."""
    names, colours = _VERDICTS[of]
    return {
        "color": alt.Color("verdict:N", title=None).scale(domain=names, range=colours),
        "shape": alt.Shape("verdict:N", title=None).scale(domain=names, range=_SHAPES),
    }


def names_axis(column: str, shown: bool = True, grid: bool = True) -> alt.Y:
    """Names in full and in the data's order."""
    axis = alt.Axis(ticks=False, domain=False, labelPadding=8, grid=grid, labels=shown)
    return alt.Y(f"{column}:N", sort=None, title=None, axis=axis)


def upright(at: float, dashed: bool = False, channel: str = "x") -> alt.Chart:
    """A reference line: solid for a neutral value, dashed for a limit."""
    line = alt.Chart(alt.InlineData(values=[{"at": at}])).mark_rule(
        color=RED if dashed else SOFT, strokeDash=[5, 4] if dashed else [1, 0]
    )
    position: dict[str, Any] = {channel: "at:Q"}
    return line.encode(**position)


def margin_lines(both_ways: bool) -> list[alt.Chart]:
    """Dashed lines at the columns `margin` and `minus` of the dataset `rows`."""
    line = source("rows").mark_rule(color=RED, strokeDash=[5, 4])
    return [
        line.encode(x=f"max({name}):Q")
        for name in (["margin", "minus"] if both_ways else ["margin"])
    ]


def grid(attributes: list[str], states: Mapping[str, str], least: int = 26) -> alt.LayerChart:
    """Panelists by attributes, from the dataset `cells` with its `state` and `marks`."""
    step = max(least, min(64, 760 // len(attributes)))
    longest = max(map(len, attributes))
    angle = 0 if longest * 7 < step else -40 if longest < 25 else -90
    axis = alt.Axis(
        orient="top", labelAngle=angle, labelLimit=0, ticks=False, domain=False, labelPadding=6
    )
    base = source("cells").encode(
        x=alt.X("attribute:N", sort=None, title=None, axis=axis),
        y=names_axis("panelist", grid=False),
    )
    fill = alt.Fill(
        "state:N", title=None, legend=alt.Legend(orient="bottom", symbolStrokeColor=FAINT)
    )
    layers = [
        base.mark_rect(stroke="white", strokeWidth=2).encode(
            fill=fill.scale(domain=list(states), range=list(states.values())),
            tooltip=["panelist:N", "attribute:N", "state:N"],
        ),
        base.mark_text(fontWeight=600, color=INK).encode(text="marks:N"),
    ]
    return alt.LayerChart(layer=layers, width=step * len(attributes), height=alt.Step(22))


def rows_of_note(cells: pl.DataFrame, *fine: str) -> tuple[pl.DataFrame, str]:
    """A large panel's grid without the people for whom all is `fine`, and a sentence on that."""
    people = cells["panelist"].n_unique()
    noted = cells.filter(~pl.col("state").is_in(fine).all().over("panelist"))
    if people <= _MOST_ROWS or len(noted) == len(cells):
        return cells, ""
    rest = people - noted["panelist"].n_unique()
    return noted, f" Left out for having nothing to show: {rest} of {people} people."


def rate_lines(x: alt.X, hits: str, alarms: str, limits: Sequence[float] = ()) -> alt.HConcatChart:
    """Two columns of the dataset `rows`, side by side, with any pass marks."""
    sides = []
    for n, (column, title) in enumerate(
        [(hits, "Hits (higher is better)"), (alarms, "False alarms (lower is better)")]
    ):
        y = alt.Y(
            f"{column}:Q",
            title=title,
            scale=alt.Scale(domain=[0, 1]),
            axis=alt.Axis(format=".0%", tickCount=5, title=title),
        )
        line = source("rows").mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=55))
        layers = [line.encode(x=x, y=y, tooltip=[alt.Tooltip(f"{column}:Q", format=".0%")])]
        layers += [upright(limit, dashed=True, channel="y") for limit in limits[n : n + 1]]
        sides.append(alt.LayerChart(layer=layers, width=380, height=180))
    return alt.hconcat(*sides)


def intervals(
    title: str,
    *,
    data: str = "rows",
    lines: Sequence[alt.Chart] = (),
    verdicts: str | None = None,
    domain: tuple[float, float] | None = None,
    form: str = "~f",
    note: bool = False,
    names: bool = True,
    width: int = WIDTH,
) -> alt.LayerChart:
    """Draws `label`, `estimate`, `lo` and `hi`; with `note`, that column goes on the right."""
    scale = alt.Scale(domain=list(domain), clamp=True) if domain else alt.Scale(zero=False)
    x = alt.X(
        "estimate:Q", title=title, scale=scale, axis=alt.Axis(format=form, tickCount=6, title=title)
    )
    base = source(data).encode(y=names_axis("label", names))
    tips = [alt.Tooltip("label:N", title="Name")] + [
        alt.Tooltip(f"{column}:Q", format=".3~r") for column in ("estimate", "lo", "hi")
    ]
    layers = [
        base.mark_point(filled=True, size=70, opacity=1, color=BLUE).encode(
            x=x, tooltip=tips, **(by_verdict(verdicts) if verdicts else {})
        ),
        *lines,
    ]
    bars = base.mark_rule(color="#8fa6b8", strokeWidth=2).encode(
        x=alt.X("lo:Q", title=title), x2="hi:Q"
    )
    if note:
        layers.append(
            base.mark_text(align="left", dx=12, fontSize=12).encode(
                x=alt.value("width"), text="note:N"
            )
        )
    return alt.LayerChart(layer=[bars, *layers], width=width, height=alt.Step(22), usermeta=FITS)


def measure(frame: pl.DataFrame, name: str, label: str, *kept: str) -> pl.DataFrame:
    """One of a table's named intervals, in the columns that `intervals` draws."""
    return frame.select(*kept, label=label, estimate=name, lo=f"{name}_lo", hi=f"{name}_hi")
