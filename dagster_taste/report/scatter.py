"""Scatter plots whose names never overlap. Vega-Lite does not place labels, so this does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from dagster_taste.report.charts import BLUE, FAINT, SOFT, by_verdict, source

Span = tuple[float, float]

_LETTER, _LINE, _DOT = 3.8, 8, 5  # Half sizes, in pixels.
_TURNS = np.radians([0, 180, 90, 270, 45, 135, 315, 225])
# Altair takes a hundred times as long over a channel that is given as a string.
_AT = (alt.X("x:Q"), alt.Y("y:Q"))
_DIRECTIONS = np.tile(np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1), (4, 1))
_GAPS = np.repeat([7, 16, 28, 44], len(_TURNS))[:, None]


def shortened(name: str, most: int = 28) -> str:
    """Keeps both ends, since long names often differ only at one."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def padded(values: pl.Series, share: float = 0.1) -> Span:
    low, high = values.to_numpy().min(), values.to_numpy().max()
    room = share * (high - low) or 1
    return float(low - room), float(high + room)


@dataclass(frozen=True)
class Plane:
    width: int
    height: int

    def placed(self, points: pl.DataFrame, x: Span, y: Span) -> pl.DataFrame:
        """Adds a place for each `label`, first come first served; NULL where there is no room.

        Where there is a column `named`, only those get one. The first are drawn last, on top.
        """
        size, origin = np.array([self.width, self.height]), np.array([x[0], y[0]])
        pixels = size / np.array([x[1] - x[0], y[1] - y[0]])
        dots = (points.select("x", "y").to_numpy() - origin) * pixels
        centres, halves = dots, np.full(dots.shape, _DOT)
        texts = [shortened(label) for label in points["label"]]
        named = points["named"].to_list() if "named" in points else [True] * len(texts)
        places = np.full((len(dots), 4), np.nan)
        for index in np.flatnonzero(named):
            half = np.array([_LETTER * len(texts[index]) + 2, _LINE])
            ends = dots[index] + _DIRECTIONS * _GAPS
            tried = ends + np.sign(_DIRECTIONS.round(3)) * half
            across, up = (
                np.abs(tried[:, [k]] - centres[:, k]) < half[k] + halves[:, k] for k in range(2)
            )
            inside = ((tried >= half) & (tried <= size - half)).all(axis=1)
            free = inside & ~(across & up).any(axis=1)
            if free.any():
                best = free.argmax()
                places[index] = (np.stack([tried[best], ends[best]]) / pixels + origin).ravel()
                centres, halves = np.vstack([centres, tried[best]]), np.vstack([halves, half])
        columns = pl.DataFrame(places, ["text_x", "text_y", "end_x", "end_y"], orient="row")
        return (
            points.hstack(columns.fill_nan(None))
            .with_columns(text=pl.Series(texts), left=x[0], right=x[1], bottom=y[0], top=y[1])
            .reverse()
        )

    def chart(
        self,
        x_title: str,
        y_title: str,
        under: Sequence[alt.Chart] = (),
        verdicts: bool = False,
        **y_axis: Any,
    ) -> alt.LayerChart:
        """Draws the dataset `points`, as `placed` returns it."""
        points, exact = source("points"), alt.Scale(zero=False, nice=False)
        named = points.transform_filter("isValid(datum.text_x)")
        # Unseen, but it holds the axes to the spans for which the names were placed.
        frame = points.mark_rule(opacity=0, aria=False).encode(
            alt.X("left:Q", title=x_title, scale=exact, axis=alt.Axis(tickCount=6)),
            alt.Y("bottom:Q", title=y_title, scale=exact, axis=alt.Axis(tickCount=6, **y_axis)),
            alt.X2("right:Q"),
            alt.Y2("top:Q"),
        )
        leaders = named.mark_rule(color=SOFT, strokeWidth=0.6).encode(
            *_AT, alt.X2("end_x:Q"), alt.Y2("end_y:Q")
        )
        dots = points.mark_point(filled=True, size=60, color=BLUE).encode(
            *_AT,
            tooltip=alt.Tooltip("label:N"),
            opacity=alt.when("datum.named === false").then(alt.value(0.35)).otherwise(alt.value(1)),
            **(by_verdict("panelist") if verdicts else {}),
        )
        # Widths are only estimated, so a name is set against the end of its leader.
        side = alt.ExprRef(
            "datum.text_x > datum.end_x ? 'left' : datum.text_x < datum.end_x ? 'right' : 'center'"
        )
        placed = named.encode(alt.X("end_x:Q"), alt.Y("text_y:Q"), alt.Text("text:N"))
        names = placed.mark_text(align=side)
        halos = placed.mark_text(
            align=side, stroke="white", strokeWidth=3, strokeJoin="round", aria=False
        )
        layers = [frame, *under, halos, leaders, dots, names]
        return alt.LayerChart(layer=layers, width=self.width, height=self.height)


def outlines(data: str, group: str, **style: Any) -> alt.Chart:
    """Closed curves from rows of `x`, `y` and `step`."""
    style = {"color": FAINT, "strokeWidth": 1, **style}
    line = source(data).mark_line(**style)
    return line.encode(*_AT, alt.Order("step:Q"), alt.Detail(f"{group}:N"))


def correlation_circles() -> pl.DataFrame:
    """Where half, and all, of a variable's variance is explained."""
    angles = np.linspace(0, 2 * np.pi, 73)
    return pl.concat(
        pl.DataFrame(
            {"ring": r, "step": range(73), "x": r * np.cos(angles), "y": r * np.sin(angles)}
        )
        for r in (math.sqrt(0.5), 1.0)
    )


def component_titles(what: str, explained: tuple[float, float], unit: str = "") -> tuple[str, str]:
    first, second = (
        f"{what} {n} ({share:.0%} of the variance{unit})" for n, share in enumerate(explained, 1)
    )
    return first, second
