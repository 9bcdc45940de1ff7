"""Each product's trend over its ages, and when it first passes the margin."""

from collections.abc import Mapping
from itertools import product as combinations

import numpy as np
import polars as pl
from scipy.special import softmax

from dagster_taste.stats.intervals import ENDS, summarised
from dagster_taste.stats.repeated import mixed_fit, person_means
from dagster_taste.tables.quality import PRODUCT_TRENDS, SHELF_LIFE

_DRAWS, _STEPS = 2000, 40
# How much each shape may add over the study, in error sds: a straight line; a bend that gathers
# speed, or one that levels off; and sudden steps.
_BENDS = ((0, 0), (2, 0), (6, 0), (0, 1), (0, 3))
_SIZES = [(a, *bend, b) for a, bend, b in combinations((0.02, 0.5, 2, 8), _BENDS, (0.02, 0.7, 2))]
_WEIGHTS = np.array([np.prod(w) for w in combinations((3, 1, 1, 1), (2, 1, 1, 1, 1), (4, 1, 1))])
# Half of all attributes are taken not to change at all.
_WEIGHTS[0] = _WEIGHTS[1:].sum()


def shelf_life_tables(
    scores: pl.DataFrame, margins: Mapping[str, float], unit: str, seed: int
) -> dict[str, pl.DataFrame]:
    rng, trends, lives = np.random.default_rng(seed), [], []
    cells = (
        scores.drop_nulls("time")
        .group_by("product", "attribute", "panelist", "time")
        .agg(pl.col("score").sort().mean())
        .sort("product", "attribute", "panelist", "time")
    )
    step = min(scores["score"].unique().sort().diff().drop_nulls().to_list(), default=1.0)
    for (product,), own in cells.group_by("product", maintain_order=True):
        crossings = {}
        for (attribute,), rows in own.group_by("attribute", maintain_order=True):
            times = np.unique(rows["time"].to_numpy())
            if len(times) < 2:
                continue
            grid = np.union1d(times, np.linspace(times[0], times[-1], _STEPS).round(9))
            raw, curves = _curves(rows, times, grid, step, rng)
            crossings[attribute] = _first_beyond(curves, grid, margins[attribute])
            summary = summarised(curves[:, np.searchsorted(grid, times)])
            about = {"product": product, "attribute": attribute, "margin": margins[attribute]}
            trends.append(pl.DataFrame({"time": times, **summary, "raw_change": raw, **about}))
        if crossings:
            last = {
                "product": product,
                "first_time": own["time"].min(),
                "last_time": own["time"].max(),
                "unit": unit,
            }
            lives.append(last | _shelf_life(crossings))
    return PRODUCT_TRENDS.named(pl.concat(trends) if trends else []) | SHELF_LIFE.named(lives)


def _changes(
    rows: pl.DataFrame, times: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Least-squares changes since the first time, their covariance, the error sd and its freedom.

    People's levels are taken out, as far as the same people came back. Those who sense ageing
    more than others add to the error of the whole change.
    """
    _, who = np.unique(rows["panelist"].to_numpy(), return_inverse=True)
    when, y = np.searchsorted(times, rows["time"].to_numpy()), rows["score"].to_numpy()
    fit = mixed_fit(who, np.eye(len(times))[when], y, step**2 / 12)
    means, error, within = fit.coefficients, fit.error, fit.within
    pattern = (means - means.mean())[when]
    pattern = pattern - person_means(who, pattern)
    size, along = np.bincount(who, pattern**2), np.bincount(who, pattern * within)
    seen = size > 1e-9
    excess = (
        (np.sum(along[seen] ** 2 / size[seen]) - (seen.sum() - 1) * error) / size.sum()
        if seen.sum() > 1
        else 0
    )
    since = np.eye(len(times))[1:] - np.eye(len(times))[0]
    change = since @ means
    covariance = since @ fit.covariance @ since.T + max(excess, 0) / max(seen.sum(), 1) * np.outer(
        change, change
    )
    return change, covariance, np.sqrt(error), fit.freedom


def _curves(
    rows: pl.DataFrame, times: np.ndarray, grid: np.ndarray, step: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The unsmoothed changes, and draws × grid of the trend, which is a Gaussian process from 0."""
    change, covariance, sd, freedom = _changes(rows, times, step)
    covariance = covariance * max(freedom, 3) / (max(freedom, 3) - 2)
    t = (grid - grid[0]) / (grid[-1] - grid[0])
    early, late = np.minimum.outer(t, t), np.maximum.outer(t, t)
    levelling = 1 - np.exp(-4 * t)
    speeding = early**2 * (3 * late - early) / 2
    shapes = np.array([np.outer(t, t), speeding, np.outer(levelling, levelling), early])
    kernels = np.tensordot((sd * np.array(_SIZES)) ** 2, shapes, 1)
    seen = np.searchsorted(grid, times[1:])
    totals = kernels[:, seen][:, :, seen] + covariance
    inverses = np.linalg.inv(totals)
    evidence = -(np.linalg.slogdet(totals)[1] + inverses @ change @ change) / 2
    curves = []
    for kernel, inverse, count in zip(
        kernels,
        inverses,
        rng.multinomial(_DRAWS, softmax(np.log(_WEIGHTS) + evidence)),
        strict=True,
    ):
        if count:
            gain = kernel[:, seen] @ inverse
            variances, axes = np.linalg.eigh(kernel - gain @ kernel[seen])
            noise = rng.standard_normal((count, len(grid))) * np.sqrt(np.maximum(variances, 0))
            curves.append(gain @ change + noise @ axes.T)
    drawn = rng.permutation(np.vstack(curves))
    return np.append(0.0, change), drawn - drawn[:, :1]


def _first_beyond(curves: np.ndarray, grid: np.ndarray, margin: float) -> np.ndarray:
    """For each draw, when it first passes the margin either way; infinity if it does not."""
    size = np.abs(curves)
    after = np.argmax(size > margin, axis=1)
    low, high = (size[np.arange(len(size)), at] for at in (after - 1, after))
    share = (margin - low) / np.where(after > 0, high - low, 1)
    return np.where(after > 0, grid[after - 1] + share * (grid[after] - grid[after - 1]), np.inf)


def _shelf_life(crossings: dict[str, np.ndarray]) -> dict[str, object]:
    times = np.array(list(crossings.values()))
    first = times.min(axis=0)
    ends = np.quantile(first, [0.5, *ENDS], method="nearest")
    row: dict[str, object] = {
        name: float(time)
        for name, time in zip(("estimate", "lo", "hi"), ends, strict=True)
        if np.isfinite(time)
    }
    if "estimate" in row:
        row["attribute"] = list(crossings)[
            np.bincount(times.argmin(axis=0)[np.isfinite(first)]).argmax()
        ]
    return row
