"""Draws of each series' figures, which Stan integrates out, and of their means for a person."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.inference.sampler import Draws
from dagster_taste.stats.intervals import summarised, typical
from ..settings import Limits
from ..verdicts import BACKWARDS
from .series import SeriesSums
from .stan_data import MISSED_SD, P_REVERSED, ModelInput

# A slope under this misses the differences.
_MISSES = 0.4
# A quiet series has no prior but its own errors, as if from so many degrees of freedom.
_QUIET_NU = 3


@dataclass(frozen=True)
class People:
    overall: dict[str, np.ndarray]
    """Draws × panelists of each measure; NaN where a panelist's scores do not tell."""
    series: pl.DataFrame
    """For each of `SeriesSums`, its published figures and the probability of each problem."""


def draw_people(
    problem: ModelInput, draws: Draws, limits: Limits, margins: Mapping[str, float], seed: int
) -> People:
    """One attribute at a time, since all series' draws together can fill the memory."""
    own, rng, tables = problem.series, np.random.default_rng(seed), []
    shift, stretch = _shared_errors(own, len(draws["log_nu"]), rng)
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(shift.shape))
    for a, fit in enumerate(problem.attributes):
        which = own.attribute == a
        who, varies, repeats = own.panelist[which], own.varies[which], own.repeats[which]
        likely = _slopes(own, a, draws, rng) + shift[:, who]
        within, between = _variances(own, a, draws, rng) * stretch[:, who] ** 2
        # One score throughout finds no difference, and says nothing about accuracy.
        slope, unit = np.where(varies, likely, 0), np.where(varies, fit.unit, np.nan)
        noise = unit * np.sqrt(within if problem.panel.replicated else between)
        noise = noise.clip(fit.attribute.step / np.sqrt(12))
        apart = unit * np.sqrt((between - within).clip(0) / np.where(repeats, repeats, np.nan))
        columns = {"panelist": who, "attribute": fit.attribute.name, "weight": own.weight[which]}
        columns |= summarised(slope, "scale_use") | summarised(noise, "noise")
        columns |= summarised(apart, "disagreement")
        columns["p_reversed"] = np.mean(slope < BACKWARDS, axis=0)
        columns["p_misses"] = np.mean(likely < _MISSES * draws["extent"][:, who].clip(0, 1), axis=0)
        # Scatter that a wide range explains is no problem, nor is a multiple of nearly nothing.
        extent = np.maximum(np.abs(columns["scale_use"]), 1)
        least = np.nanmedian(columns["noise"]) + margins[fit.attribute.name] / 2
        terms: dict[str, np.ndarray | int] = {}
        for name, sds in (("noise", noise), ("disagreement", apart)):
            known = ~np.isnan(columns[name])
            usual = np.median(columns[name][known]) if known.any() else 0
            limit = np.maximum(getattr(limits, name) * usual * extent, least)
            columns[f"p_{name}"] = np.mean(sds > limit, axis=0)
            if usual:
                terms |= {name: np.nan_to_num(sds / usual), f"{name} known": known}
        # A slope that departs from the person's usual one leaves errors too, as a miss does.
        size, weight = fit.noise**2 + fit.disagreement**2, columns["weight"]
        servings = (own.freedom[1, which].max() + 1) * np.maximum(repeats, 1)
        spread = weight * own.typical[1, which] / servings / size
        error = np.nansum([noise**2, apart**2], axis=0) / fit.unit**2 / size
        terms |= {"count": 1, "weight": weight, "slope": weight * slope}
        terms |= {"error": error + spread * slope**2, "cross": spread * slope, "spread": spread}
        for name, values in terms.items():
            sums[name][:, who] += values
        tables.append(pl.DataFrame(columns))
    return People(_overall(sums), pl.concat(tables))


def _overall(sums: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        scale_use = sums["slope"] / sums["weight"]
        error = sums["error"] - 2 * scale_use * sums["cross"] + scale_use**2 * sums["spread"]
        ratio = np.where(scale_use == 0, 0, scale_use / np.sqrt(error / sums["count"]))
        return {
            # The floor matters only in a split panel, whose median can be near zero.
            "discrimination": ratio / np.maximum(typical(ratio), 0.25)[:, None],
            "scale_use": scale_use,
            **{name: sums[name] / sums[f"{name} known"] for name in ("noise", "disagreement")},
        }


def _shared_errors(
    own: SeriesSums, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draws × panelists of a shift in all their slopes, and of a factor on all their errors.

    Stan takes attributes as independent, so what they share in a serving is added here.
    """
    unpooled = own.unpooled()
    se = np.nan_to_num([unpooled["scale_use_se"], unpooled["log_noise_se"]], nan=1, posinf=1)
    # Where the scores say little, the prior has the say, and that has no such error.
    sd = np.sqrt(1 - 1 / own.shared)[:, None] * se / np.hypot(1, se / 0.3)
    shift, stretch = rng.normal(0, sd[:, None], (2, draws, own.panelists))
    return shift, np.exp(stretch)


def _slopes(own: SeriesSums, a: int, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """Arrays are ways × draws × series. The ways are to follow, to run backwards and to miss."""
    which = own.attribute == a
    who, slope, variance = own.panelist[which], own.slope[which], own.slope_variance[which]
    missed = expit(draws["logit_missed"][:, [a]])
    spread = np.exp(draws["log_spread"][:, None]) * draws["extent"][:, who]
    expected = np.array([1, -1, 0])[:, None, None] * draws["scale_use"][:, who] / (1 - missed)
    prior = np.array([spread, spread, np.full_like(spread, MISSED_SD)]) ** 2
    total = prior + variance
    mass = np.array([1 - missed, (1 - missed) * P_REVERSED, missed]) / np.sqrt(total)
    mass = (mass * np.exp(-np.minimum((slope - expected) ** 2 / total, 1000) / 2)).cumsum(axis=0)
    way = np.argmax(mass >= rng.random(spread.shape) * mass[-1], axis=0)[None]
    expected, trust = (np.take_along_axis(x, way, 0)[0] for x in (expected, prior / total))
    return rng.normal(expected + trust * (slope - expected), np.sqrt(trust * variance))


def _variances(own: SeriesSums, a: int, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """Two × draws × series: between repeats, and between products."""
    which = own.attribute == a
    squares, freedom, quiet = (x[:, None, which] for x in (own.squares, own.freedom, own.quiet))
    who, noise = own.panelist[which], draws["attribute_noise"][:, [a]]
    apart = noise + draws["usual_disagreement"][:, None] + draws["attribute_disagreement"][:, [a]]
    within = np.exp(2 * (noise + draws["log_noise"][:, who]))
    between = within + own.repeats[which] * np.exp(2 * (apart + draws["log_disagreement"][:, who]))
    prior = np.where(quiet, squares / np.maximum(freedom, 1), np.array([within, between]))
    nu = np.where(quiet, _QUIET_NU, np.exp(draws["log_nu"][:, None]))
    return (nu * prior + squares) / rng.chisquare(nu + freedom)
