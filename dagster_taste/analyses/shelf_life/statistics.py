"""Each product's trend over its ages, and when it first passes the margin."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Literal

import numpy as np
import polars as pl

from dagster_taste.analyses.ages import unit_of
from dagster_taste.analyses.controls import FEWEST_TASTERS, with_controls
from dagster_taste.analyses.lots.decisions import missing_margin
from dagster_taste.analyses.lots.settings import LotSettings
from dagster_taste.rules import finding
from dagster_taste.stats.intervals import ENDS, summarised
from dagster_taste.stats.repeated import mixed_fit, person_means
from dagster_taste.stats.trends import DRAWS, trend_draws
from dagster_taste.study import Results, Study, listed
from .tables import PRODUCT_TRENDS, SHELF_LIFE, SHELF_LIFE_RISK

Baseline = Literal["first age", "fresh control", "control of the day"]
"""What a product's changes are measured from."""

_STEPS = 40
_SCORE, _TIME = pl.col("score"), pl.col("time")
# The age that stands for a fresh control, which comes before any other.
_FRESH = -np.inf


def analyse(study: Study[LotSettings]) -> Results:
    scores, settings = study.included, study.settings
    controls = settings.controls(scores["product"].unique())
    paired = with_controls(scores, pl.col("product").is_in(controls))
    start, margins = paired.select(_TIME.min()).item(), settings.margins(scores)
    fresh = paired.filter("is_control", _TIME.fill_null(start) == start).with_columns(time=_FRESH)
    # The longer the ballot, the smaller the share of it that ageing usually touches.
    p_change = (len(margins) + 1) ** -0.5
    trends, lives, risks, undated = [], [], [], []
    aged = paired.filter(~pl.col("is_control")).sort("product")
    for (product,), own in aged.group_by("product", maintain_order=True):
        baseline, rows = _from_baseline(own.drop_nulls("time"), fresh, start)
        ages = own["time"].drop_nulls().unique().sort()
        first = min(ages[0], 0) if baseline != "first age" and len(ages) else ages.first()
        if not len(ages) or first == ages[-1]:
            undated.append(product)
            continue
        crossings = {}
        for (name,), series in rows.sort("attribute").group_by("attribute", maintain_order=True):
            if found := _trend(series, baseline, margins[name], p_change, settings.seed):
                trends.append(
                    found[0].with_columns(product=pl.lit(product), attribute=pl.lit(name))
                )
                crossings[name] = found[1]
        life: dict[str, Any] = {"product": product, "first_time": first, "last_time": ages[-1]}
        life |= {"unit": unit_of(settings)} | _first_crossing(crossings)
        stated = [life[name] for name in ("estimate", "lo", "hi") if name in life]
        grid = np.union1d(np.linspace(life["first_time"], life["last_time"], _STEPS), stated)
        risk = zip(grid, _any_passed(_passed(crossings, grid)), strict=True)
        risks += [{"product": product, "time": t, "probability": p} for t, p in risk if crossings]
        gaps = _gaps_in_evidence(rows, ages.to_list(), life, baseline, start, margins)
        if gaps:
            life["lo"] = min(life.get("lo", np.inf), *gaps.values())
            life["reasons"] = " ".join(gaps)
        lives.append(life)
    tables = PRODUCT_TRENDS.named(pl.concat(trends) if trends else []) | SHELF_LIFE.named(lives)
    tables |= SHELF_LIFE_RISK.named(risks)
    findings = missing_margin(margins) if lives else ()
    if undated:
        findings = (finding("one_age", products=listed(undated)), *findings)
    return Results(tables, findings)


def _from_baseline(
    own: pl.DataFrame, fresh: pl.DataFrame, start: float
) -> tuple[Baseline, pl.DataFrame]:
    if len(own.filter(start < _TIME).drop_nulls("panel_control")):
        control = pl.coalesce("own_control", "panel_control")
        gaps = own.with_columns(score=_SCORE - control).drop_nulls("score")
        return "control of the day", gaps
    return ("fresh control", pl.concat([fresh, own])) if len(fresh) else ("first age", own)


def _trend(
    rows: pl.DataFrame, baseline: Baseline, margin: float | None, p_change: float, seed: int
) -> tuple[pl.DataFrame, np.ndarray] | None:
    """One attribute's rows of `product_trends`, and draws of when it first passes the margin."""
    cells = rows.group_by("panelist", "time").agg(_SCORE.sort().mean()).sort("panelist", "time")
    times = np.unique(cells["time"].to_numpy())
    if baseline == "control of the day":
        since, ages = np.eye(len(times)), times
    elif baseline == "first age" or times[0] == _FRESH:
        since, ages = np.eye(len(times))[1:] - np.eye(len(times))[0], times[1:]
    else:
        return None
    first = times[0] if baseline == "first age" else min([0, *ages])
    if not len(ages) or first == ages[-1]:
        return None
    change, covariance, sd = _changes(cells, times, since)
    grid = np.union1d([first, *ages], np.linspace(first, ages[-1], _STEPS).round(9))
    seen = np.searchsorted(grid, ages)
    curves = trend_draws(
        grid, seen, change, covariance, sd, baseline == "first age", p_change, seed
    )
    if baseline == "first age":
        seen, change = np.append(0, seen), np.append(0.0, change)
    trend = {"time": grid[seen], **summarised(curves[:, seen]), "raw_change": change}
    return (
        pl.DataFrame(trend).with_columns(margin=pl.lit(margin, pl.Float64)),
        _first_beyond(curves, grid, margin or np.inf),
    )


def _changes(
    cells: pl.DataFrame, times: np.ndarray, since: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Least-squares changes, their covariance, and the error sd. `since` makes them from means.

    People's levels are taken out, as far as the same people came back. Those who sense ageing
    more than others add to the error of the whole change.
    """
    _, who = np.unique(cells["panelist"].to_numpy(), return_inverse=True)
    when, y = np.searchsorted(times, cells["time"].to_numpy()), cells["score"].to_numpy()
    rounding = 1 / 12 if np.all(y % 0.5 == 0) else 1e-3
    fit = mixed_fit(who, np.eye(len(times))[when], y, rounding)
    means, error, within = fit.coefficients, fit.error, fit.within
    pattern = (means - means.mean())[when]
    pattern = pattern - person_means(who, pattern)
    size, along = np.bincount(who, pattern**2), np.bincount(who, pattern * within)
    seen = size > 1e-9
    change, covariance = since @ means, since @ fit.covariance @ since.T
    if seen.sum() > 1:
        excess = (np.sum(along[seen] ** 2 / size[seen]) - (seen.sum() - 1) * error) / size.sum()
        covariance += max(excess, 0) / seen.sum() * np.outer(change, change)
    freedom = max(fit.freedom, 3)
    return change, covariance * freedom / (freedom - 2), np.sqrt(error)


def _first_beyond(curves: np.ndarray, grid: np.ndarray, margin: float) -> np.ndarray:
    """For each draw, when it first passes the margin either way; infinity if it does not."""
    size = np.abs(curves)
    after = np.argmax(size > margin, axis=1)
    times = np.where(size[:, 0] > margin, grid[0], np.inf)
    which = np.flatnonzero(after)
    after = after[which]
    low, high = size[which, after - 1], size[which, after]
    times[which] = grid[after - 1] + (margin - low) / (high - low) * np.diff(grid)[after - 1]
    return times


def _passed(crossings: dict[str, np.ndarray], times: np.ndarray) -> np.ndarray:
    """Attributes × times: the probability of having passed the margin."""
    counts = [np.searchsorted(np.sort(each), times, "right") for each in crossings.values()]
    return np.reshape(counts, (-1, len(times))) / DRAWS


def _any_passed(passed: np.ndarray) -> np.ndarray:
    return 1 - np.prod(1 - passed, axis=0)


def _first_crossing(crossings: dict[str, np.ndarray]) -> dict[str, Any]:
    """When the first of the attributes passes its margin, if they change independently."""
    times = np.unique(np.concatenate([[np.inf], *crossings.values()]))[:-1]
    if not len(times):
        return {}
    passed = _passed(crossings, times)
    any_passed = _any_passed(passed)
    places = dict(
        zip(("estimate", "lo", "hi"), np.searchsorted(any_passed, [0.5, *ENDS]), strict=True)
    )
    row: dict[str, Any] = {name: times[at] for name, at in places.items() if at < len(times)}
    if "estimate" in row:
        row["attribute"] = list(crossings)[passed[:, places["estimate"]].argmax()]
    return row


def _gaps_in_evidence(
    rows: pl.DataFrame,
    tasted: list[float],
    life: dict[str, Any],
    baseline: Baseline,
    start: float,
    margins: Mapping[str, float | None],
) -> dict[str, float]:
    """Sentences on what was not tasted, each with the age from which that leaves it open."""
    first, last, unit = life["first_time"], life["last_time"], life["unit"]
    if baseline == "first age" and (first > start or (first > 1 and 3 * first >= last)):
        return {f"It was not tasted before {unit} {first:g}, and may have changed by then.": first}
    if unset := [name for name, margin in margins.items() if not margin]:
        return {f"There is no margin for {listed(unset)}.": first}
    if baseline == "control of the day":
        rows, needed = rows.drop_nulls("own_control"), [age for age in tasted if age > start]
    else:
        needed = [_FRESH, *tasted] if baseline == "fresh control" else tasted
    enough = rows.filter(pl.col("panelist").n_unique().over("attribute", "time") >= FEWEST_TASTERS)
    ages = dict(enough.group_by("attribute").agg(_TIME.unique()).rows())
    ends: dict[float, list[str]] = {}
    for name in margins:
        known = max([first, *takewhile(set(ages.get(name, ())).__contains__, needed)])
        if known < last:
            ends.setdefault(known, []).append(name)
    beside = " beside the control" if baseline == "control of the day" else ""
    return {
        (
            f"At the age after {unit} {known:g}, too few people scored {listed(names)}{beside}."
            if known > first
            else f"Too few people scored {listed(names)}{beside} to tell whether it changed."
        ): known
        for known, names in sorted(ends.items())
    }
