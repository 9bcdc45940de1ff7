"""Which panelist has which problem on which attribute."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from dagster_taste.quality.settings import Limits
from .contrasts import Attribute
from .posterior import AttributePosterior
from .stan_data import Problem

# In residual sds.
_PLAIN_GAP = 2.5


@dataclass(frozen=True)
class Trouble:
    """A series' problem. One that is `excused` does not count toward a flag."""

    panelist: int
    attribute: str
    problem: str
    probability: float
    excused: bool = False


def gap_that_matters(pairs: pl.DataFrame, attribute: Attribute) -> float:
    """The widest difference shown on an attribute, if it is large enough to be missed; or 0."""
    size = pl.col("estimate").abs()
    shown = pairs.filter(size >= _smallest_gap(attribute, pairs["margin"][0]), verdict="different")
    return shown.select(size.max()).item() or 0.0


def _smallest_gap(attribute: Attribute, margin: float) -> float:
    """On a scale with few steps, such as 0 or 1, means differ by much less than one."""
    return max(margin, min(attribute.step, np.ptp(attribute.ends) / 5))


def troubles(
    problem: Problem, each: AttributePosterior, gap: float, margin: float, limits: Limits
) -> Iterator[Trouble]:
    """At most one for each series. Only a `gap` that matters can be missed or reversed."""
    attribute, series = each.fit.attribute, each.series
    noise, disagreement = (
        np.median(x, axis=1, keepdims=True) for x in (series.noise, series.disagreement)
    )
    # Scatter that a wide range explains is no problem, and nor is a multiple of nearly nothing.
    extent = np.maximum(np.abs(series.scale_use.mean(axis=0)), 1)
    noisy = series.noise > np.maximum(limits.noise * noise * extent, noise + margin / 2)
    apart = series.disagreement > np.maximum(
        limits.disagreement * disagreement * extent, noise + margin / 2
    )
    # The plainer a difference, the more it costs to overlook someone who misses it.
    enough = limits.watch_probability * np.clip(
        _PLAIN_GAP * each.fit.unit / (gap or np.inf), 0.5, 1.5
    )
    lost = (series.p_missed + series.p_reversed) * (gap > 0)
    backwards = series.p_reversed * (series.p_reversed > series.p_missed) * (gap > 0)
    tests = {
        "reversed": (backwards, limits.watch_probability),
        "misses": (lost, enough),
        "noisy": (noisy.mean(axis=0), limits.flag_probability),
        "disagrees": (apart.mean(axis=0), limits.flag_probability),
    }
    for i, one in enumerate(attribute.varying):
        if found := [(name, p[i]) for name, (p, least) in tests.items() if p[i] >= least]:
            yield Trouble(one.panelist, attribute.name, *found[0])
    smallest, effects = _smallest_gap(attribute, margin), each.product_effect.mean(axis=0)
    for one, p in each.p_missed.items():
        served = one.basis.indicators[:, : len(effects)].any(axis=0) & each.fit.linked
        if not one.varies and p >= enough and served.any():
            # One score throughout can only miss what differs among the products that they tasted.
            own = min(gap, np.ptp(effects[served]))
            if own >= smallest:
                faint = own * problem.rooms[one].signal < 2 * smallest
                yield Trouble(one.panelist, attribute.name, "misses", p, faint)
