"""A person's discrimination over their recent studies, judged by the rule of a single study."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import softmax

from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.analyses.profiling.verdicts import graded
from dagster_taste.stats.intervals import ENDS, USUAL_FACTOR
from dagster_taste.study import counted, listed
from dagster_taste.text.spelling import folded

RECENT_STUDIES = 6
# How far a person's true discrimination varies from study to study, as a share of it.
_VARIES = 0.15
# By so many standard errors the latest studies must differ, for the earlier ones to be forgotten.
_CHANGE_Z = 2.75
_GRID = np.linspace(-2, 3.5, 551)
# Most people are near 1, and a few are anywhere.
_LOG_PRIOR = -2 * np.log1p(((_GRID - 1) / 0.6) ** 2 / 3)
# On an attribute somebody follows the panel, misses it or runs backwards.
_WAYS, _WAY_PRIOR, _WAY_SD = (
    np.array([1, 0, -1]),
    np.array([0.87, 0.1, 0.03]),
    np.array([0.25, 0.1, 0.25]),
)

Row = dict[str, Any]


def relative_measurements(measurements: pl.DataFrame) -> pl.DataFrame:
    """The `panelist_measurements` that can tell, with the `value` and `se` of discrimination."""
    # Earlier releases stored only the error between repeats.
    error = pl.coalesce("error", "noise")
    rows = measurements.filter(
        pl.col("method").is_not_null(), error > 0, pl.col("scale_use_se") > 0
    )
    ratio, middle = pl.col("ratio"), pl.col("ratio").quantile(0.5, "nearest").over("study")
    usual = ratio.filter((ratio / pl.col("middle")).is_between(1 / USUAL_FACTOR, USUAL_FACTOR))
    return (
        rows.with_columns(ratio=pl.col("scale_use") / error)
        .with_columns(middle=middle)
        .with_columns(typical=usual.median().over("study").fill_null(0).clip(0.25))
        .with_columns(
            value=ratio / pl.col("typical"),
            se=pl.col("scale_use_se") / error / pl.col("typical"),
            relative_se=pl.coalesce("log_error_se", "log_noise_se"),
            error=error / error.median().over("study"),
        )
        .filter(pl.col("judged"))
    )


def pooled_discrimination(studies: Sequence[Row], attributes: Sequence[Row], limits: Limits) -> Row:
    """From a person's `relative_measurements` and `attribute_measurements`, oldest first."""
    if not studies:
        return {"verdict": "unknown"}
    value, se, relative = np.array(
        [[row[k] for k in ("value", "se", "relative_se")] for row in studies]
    ).T
    wobble = relative**2 + _VARIES**2
    first = _since_change(value, se**2 + wobble * np.median(value) ** 2)
    variance = se[first:, None] ** 2 + wobble[first:, None] * _GRID**2
    misfit = (value[first:, None] - _GRID) ** 2 / variance + np.log(variance)
    mass = softmax(_LOG_PRIOR - misfit.sum(axis=0) / 2)
    mean, (lo, hi) = mass @ _GRID, np.interp(ENDS, mass.cumsum() - mass / 2, _GRID)
    pooled = studies[first:]
    scale_use, error = (np.mean([row[name] for row in pooled]) for name in ("scale_use", "error"))
    cause = (
        f"separates them only {max(scale_use, 0):.0%} as much as the panel does"
        if scale_use * error < 1
        else f"departs from the panel {error:.2f} times as much as a typical panelist"
    )
    poor = (
        f"tells the products apart poorly over {counted(len(pooled), 'study', 'studies')} "
        f"(discrimination {mean:.2f}, where 1 is typical): {cause}."
    )
    concerns, missed = {poor: mass[limits.discrimination > _GRID].sum()}, []
    since = [row for row in attributes if row["turn"] >= pooled[0]["turn"]]
    for name, count, (_, p_misses, p_reversed) in _ways(since, np.clip(scale_use, 0.5, 1.2)):
        concerns[f"scores {name} backwards, over {counted(count, 'study', 'studies')}."] = (
            p_reversed
        )
        if count > 1 and p_misses >= limits.flag_probability:
            missed.append(name)
    verdict, reasons = graded(concerns, limits)
    note = f"Misses {listed(missed, 10)}, study after study." if missed else None
    return {
        "discrimination": mean,
        "discrimination_lo": lo,
        "discrimination_hi": hi,
        "verdict": verdict,
        "reasons": " ".join(filter(None, [reasons, note])) or None,
        "misses": ", ".join(missed) or None,
    }


def _ways(attributes: Sequence[Row], scale_use: float) -> list[tuple[str, int, np.ndarray]]:
    """For each attribute, the studies that count, and the probability of each of the `_WAYS`."""
    by_name, found = defaultdict(list), []
    for row in attributes:
        by_name[folded(row["attribute"])].append(row)
    for _, rows in sorted(by_name.items()):
        slope, se = np.array([(row["slope"], row["slope_se"]) for row in rows]).T
        variance = se**2 + _VARIES**2
        first = _since_change(slope, variance)
        precision = 1 / variance[first:]
        total = 1 / precision.sum() + _WAY_SD**2
        gap = np.average(slope[first:], weights=precision) - scale_use * _WAYS
        ways = softmax(np.log(_WAY_PRIOR) - (gap**2 / total + np.log(total)) / 2)
        found.append((rows[-1]["attribute"], len(rows) - first, ways))
    return found


def _since_change(value: np.ndarray, variance: np.ndarray) -> int:
    """The place from which the values clearly differ from the earlier ones; else 0."""
    weight, total = np.cumsum(1 / variance), np.cumsum(value / variance)
    later = weight[-1] - weight[:-1]
    gap = (total[-1] - total[:-1]) / later - total[:-1] / weight[:-1]
    z = np.abs(gap) / np.sqrt(1 / later + 1 / weight[:-1])
    # One study says too little to be all that counts.
    z = z[:-1]
    return int(z.argmax()) + 1 if z.size and z.max() > _CHANGE_Z else 0
