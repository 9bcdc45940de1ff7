"""Fitting the profiling model, and turning Stan's draws into the quantities we publish."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampling import CHAINS, Draws, Effort, Fit, fit_model
from dagster_taste.stats.intervals import draws_frame, typical
from .consensus import Consensus
from .contrasts import Panel, Series
from .levels import Levels, fit_levels
from .series_posterior import SeriesDraws, draw_series, p_constant_misses
from .stan_data import Problem

RETRIES = (Effort(300, 1200, 0.85), Effort(1000, 1000, 0.97, thin=4))
# Products plainly differ on an attribute when this share of its means' spread is real.
_PLAIN = 0.7
TRAITS = ("discrimination", "scale_use", "noise", "disagreement")


@dataclass(frozen=True)
class AttributePosterior:
    """Effects are draws in score units; a product that cannot be compared has NaN."""

    fit: Consensus
    product_effect: np.ndarray
    order_effect: np.ndarray
    levels: Levels
    series: SeriesDraws
    p_missed: dict[Series, float]
    """Of constant series too."""


@dataclass(frozen=True)
class PanelPosterior:
    """Draws × panelists, relative to the panel; NaN where a panelist's scores do not tell."""

    discrimination: np.ndarray
    scale_use: np.ndarray
    noise: np.ndarray
    disagreement: np.ndarray


@dataclass(frozen=True)
class Posterior:
    panel: PanelPosterior
    attributes: list[AttributePosterior]
    followed: np.ndarray
    """The factor that missed attributes put on each panelist's scale use."""
    draws: Draws


def fit_profile(problem: Problem, seed: int) -> Fit[Posterior]:
    def summarise(draws: Draws) -> tuple[Posterior, Mixing]:
        rng = np.random.default_rng(seed)
        attributes = [_attribute(problem, a, draws, rng) for a in range(len(problem.attributes))]
        key = [each.product_effect[:, each.fit.linked] for each in attributes]
        key += [draws[name] for name in ("scale_use", "log_noise", "log_attribute_noise")]
        # Per-series measures are independent draws given these, so they mix at least as well.
        other = [draws[name] for name in ("log_spread", "log_nu", "log_gain", "logit_missed")]
        if problem.panel.replicated:
            other += [draws["by_attribute"][..., 2], draws["by_panelist"][..., 2]]
        if len(problem.panel.positions) > 1:
            other += [each.order_effect for each in attributes]
        followed = _followed(problem, attributes)
        panel = _panel(problem, draws, followed)
        return Posterior(panel, attributes, followed, draws), mixing(CHAINS, key, other)

    data = problem.stan_data()
    return fit_model(
        "profiling", data, summarise, (_first_effort(data), *RETRIES), seed, "profiling"
    )


def _first_effort(data: dict[str, Any]) -> Effort:
    """The more the scores say, the nearer the posterior is to normal, and the less effort does."""
    if data["J"] < 10:
        return Effort(120, 900, 0.75)
    if data["J"] > 100:
        # Somebody's scores can be read in two ways, and the warm-up must see both.
        return Effort(240, 850, 0.55, depth=4)
    regular = data["blur"] < 0.05 and data["panelist_guess"][:, 0].min() > 0.25
    if regular and 300 <= data["N"] <= 600:
        # A whole trajectory would swing to the far side, which tells little of the tails.
        return Effort(120, 520, 0.58, depth=3)
    return Effort(120, 500, 0.75)


def labelled_draws(panel: Panel, posterior: Posterior) -> dict[str, pl.DataFrame]:
    """The draws behind `product_means` and `panelist_performance`, under those names."""
    means = [
        draws_frame(
            {"attribute": each.fit.attribute.name, "product": panel.products},
            mean=each.levels.grand_mean[:, None] + each.product_effect,
        )
        for each in posterior.attributes
    ]
    measures = {m: getattr(posterior.panel, m) for m in TRAITS}
    people = draws_frame({"panelist": panel.panelists}, **measures)
    return {"product_means": pl.concat(means), "panelist_performance": people}


def _followed(problem: Problem, attributes: list[AttributePosterior]) -> np.ndarray:
    """A factor on each panelist's scale use, which Stan measures on what they do follow.

    A few misses are a fault of their own. Beyond a third of the plain attributes, they count here.
    """
    missed, plain = np.zeros((2, len(problem.panel.panelists)))
    for each in attributes:
        if each.fit.product.trust.mean() > _PLAIN:
            for one, p in each.p_missed.items():
                missed[one.panelist] += p
                plain[one.panelist] += 1
    return np.minimum(1.5 * (1 - missed / (plain + 1)), 1)


def _panel(problem: Problem, draws: Draws, factor: np.ndarray) -> PanelPosterior:
    traits = np.full((3, len(draws["log_nu"]), len(problem.panel.panelists)), np.nan)
    own = [
        draws["scale_use"],
        np.exp(draws["log_noise"]),
        draws["by_panelist"][..., 2],
    ]
    traits[..., list(problem.panelists)] = own
    scale_use, noise, disagreement = traits
    scale_use *= factor / np.nanmean(scale_use * factor)
    variances = draws["by_attribute"][..., 1:3] ** 2
    share = np.mean(variances[..., 0] / variances.sum(axis=-1), axis=1, keepdims=True)
    discrimination = scale_use / np.sqrt(share * noise**2 + (1 - share) * disagreement**2)
    # The floor matters only in a split panel, whose median can be near zero.
    discrimination /= np.maximum(typical(discrimination), 0.5)[:, None]
    noise, disagreement = (x / typical(x)[:, None] for x in (noise, disagreement))
    return PanelPosterior(
        discrimination, scale_use, noise, disagreement * (1 if problem.panel.replicated else np.nan)
    )


def _attribute(
    problem: Problem, a: int, draws: Draws, rng: np.random.Generator
) -> AttributePosterior:
    fit, series = problem.attributes[a], draw_series(problem, a, draws, rng)
    size, error, order_sd = (
        np.exp(draws[f"log_{name}"][:, a]) for name in ("size", "error", "order_sd")
    )
    shape = draws["shape"][:, a].astype(int) - 1
    product = fit.unit * problem.product_shapes[a].draw(shape, size, error, rng)
    product -= product[:, fit.linked].mean(axis=1, keepdims=True)
    order = fit.unit * problem.order_shapes[a].draw(0 * shape, order_sd, np.ones(len(size)), rng)

    pattern, sittings = np.concatenate([product.mean(axis=0), order.mean(axis=0)]), []
    for index, one in enumerate(fit.attribute.series):
        left, (_, sitting) = (
            one.scores - one.basis.indicators @ pattern,
            np.unique(one.sittings, return_inverse=True),
        )
        sizes = np.bincount(sitting)
        sittings.append(
            (
                np.full(len(sizes), index),
                np.bincount(sitting, left) / sizes,
                fit.unit**2 * fit.noise**2 / sizes,
            )
        )
    who, means, variances = map(np.concatenate, zip(*sittings, strict=True))
    levels = fit_levels(who, means, variances, draws=len(size), rng=rng)
    product[:, ~fit.linked] = np.nan
    p_missed = dict(zip(fit.attribute.varying, series.p_missed, strict=True))
    p_missed |= {
        one: p_constant_misses(problem, a, one) for one in fit.attribute.compared if not one.varies
    }
    return AttributePosterior(fit, product, order, levels, series, p_missed)
