"""Fitting the profiling model, and turning Stan's draws into the quantities we publish."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampler import CHAINS, Draws, Effort
from dagster_taste.inference.sampling import Fit, fit_model
from dagster_taste.stats.intervals import draws_frame
from ..settings import Limits
from .consensus import Consensus
from .contrasts import Panel
from .levels import Levels, fit_levels
from .people import People, draw_people
from .stan_data import ModelInput

_EFFORT = Effort(warmup=100, draws=300, adapt_delta=0.7)


@dataclass(frozen=True)
class AttributePosterior:
    """Effects are draws in score units; a product that cannot be compared has NaN."""

    fit: Consensus
    product_effect: np.ndarray
    order_effect: np.ndarray
    levels: Levels


@dataclass(frozen=True)
class Posterior:
    people: People
    attributes: list[AttributePosterior]


def fit_profile(
    problem: ModelInput, limits: Limits, margins: Mapping[str, float], seed: int
) -> Fit[Posterior]:
    def summarise(draws: Draws) -> tuple[Posterior, Mixing]:
        rng = np.random.default_rng(seed)
        attributes = [_attribute(problem, a, draws, rng) for a in range(len(problem.attributes))]
        people = draw_people(problem, draws, limits, margins, seed)
        # Each series' figures are independent draws given what these rest on.
        known = {name: x[:, np.ptp(x, axis=0) > 0] for name, x in people.overall.items()}
        key = [each.product_effect[:, each.fit.linked] for each in attributes]
        key += [known.pop("scale_use"), known.pop("noise")]
        other = [*known.values(), draws["log_spread"], draws["log_nu"], draws["logit_missed"]]
        if len(problem.panel.positions) > 1:
            other += [each.order_effect for each in attributes]
        return Posterior(people, attributes), mixing(CHAINS, key, other)

    return fit_model("profiling", problem.stan_data(), summarise, _EFFORT, seed, "profiling")


def labelled_draws(panel: Panel, posterior: Posterior) -> dict[str, pl.DataFrame]:
    """The draws behind `product_means` and `panelist_performance`, under those names."""
    means = [
        draws_frame(
            {"attribute": each.fit.attribute.name, "product": panel.products},
            mean=each.levels.grand_mean[:, None] + each.product_effect,
        )
        for each in posterior.attributes
    ]
    people = draws_frame({"panelist": panel.panelists}, **posterior.people.overall)
    return {"product_means": pl.concat(means), "panelist_performance": people}


def _attribute(
    problem: ModelInput, a: int, draws: Draws, rng: np.random.Generator
) -> AttributePosterior:
    fit = problem.attributes[a]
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
            one.scores - one.basis.indicators @ pattern[one.basis.used],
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
    return AttributePosterior(fit, product, order, levels)
