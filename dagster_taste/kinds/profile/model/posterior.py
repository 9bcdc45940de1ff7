"""Fitting the profiling model, and turning Stan's draws into the quantities we publish."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampling import CHAINS, Draws, Effort, Fit, fit_model
from dagster_taste.stats.intervals import draws_frame, summarised, typical
from .contrasts import Panel
from .levels import Levels, fit_levels
from .series_posterior import draw_series
from .stan_data import FittedAttribute, Problem

EFFORTS = (Effort(120, 400), Effort(240, 1000, 0.85), Effort(1000, 1000, 0.97, thin=4))


@dataclass(frozen=True)
class AttributePosterior:
    """Effects are draws in score units; a product that cannot be compared has NaN."""

    fitted: FittedAttribute
    product_effect: np.ndarray
    order_effect: np.ndarray
    levels: Levels
    series: dict[int, dict[str, float]]
    """By panelist, the measures of `panelist_attributes`."""


@dataclass(frozen=True)
class PanelPosterior:
    """Draws × panelists, relative to the panel; NaN where a panelist's scores do not tell."""

    scale_use: np.ndarray
    noise: np.ndarray
    disagreement: np.ndarray
    scale_information: float
    """How much the products' differences say about a typical panelist's slope: 1 / se²."""


@dataclass(frozen=True)
class Posterior:
    panel: PanelPosterior
    attributes: list[AttributePosterior]
    draws: Draws


def fit_profile(problem: Problem, seed: int) -> Fit[Posterior]:
    def summarise(draws: Draws) -> tuple[Posterior, Mixing]:
        rng = np.random.default_rng(seed)
        panel = _panel(problem, draws)
        attributes = [_attribute(problem, a, draws, rng) for a in range(len(problem.attributes))]
        key = [each.product_effect[:, each.fitted.linked] for each in attributes]
        key += [draws[name] for name in ("scale_use", "log_panelist_noise", "log_attribute_noise")]
        # Per-series measures are independent draws given these, so they mix at least as well.
        other = [draws[name] for name in ("log_spread", "log_nu", "logit_own")]
        if problem.panel.replicated:
            other += [draws["attribute_disagreement"], draws["log_panelist_disagreement"]]
        if len(problem.panel.positions) > 1:
            other += [draws["order_effect"]]
        return Posterior(panel, attributes, draws), mixing(CHAINS, key, other)

    return fit_model("profiling", problem.stan_data(), summarise, EFFORTS, seed, "profiling")


def labelled_draws(panel: Panel, posterior: Posterior) -> dict[str, pl.DataFrame]:
    """The draws behind `product_means` and `panelist_performance`, under those names."""
    means = [
        draws_frame(
            {"attribute": each.fitted.attribute.name, "product": panel.products},
            mean=each.levels.grand_mean[:, None] + each.product_effect,
        )
        for each in posterior.attributes
    ]
    measures = {m: getattr(posterior.panel, m) for m in ("scale_use", "noise", "disagreement")}
    people = draws_frame({"panelist": panel.panelists}, **measures)
    return {"product_means": pl.concat(means), "panelist_performance": people}


def _panel(problem: Problem, draws: Draws) -> PanelPosterior:
    scale_use, log_noise, log_disagreement = np.full(
        (3, len(draws["log_nu"]), len(problem.panel.panelists)), np.nan
    )
    scale_use[:, list(problem.panelists)] = draws["scale_use"]

    log_real_shares: dict[int, list[float]] = {}
    information = np.zeros(len(problem.panel.panelists))
    padded = np.zeros_like(draws["log_panelist_noise"])
    for a, each in enumerate(problem.attributes):
        above_floor = np.exp(draws["log_attribute_noise"][:, [a]] + draws["log_panelist_noise"])
        padded += 0.5 * np.log(each.noise_floor + above_floor**2) / len(problem.attributes)
        pattern = draws["product_effect"][..., a].mean(axis=0)
        for one in each.attribute.compared:
            m = one.basis.design[:, : len(pattern)] @ pattern
            v = each.rough.noise**2 + each.rough.disagreement**2 * one.basis.d
            information[one.panelist] += np.sum(m**2 / v)
        # A constant series says nothing about accuracy.
        for one in each.attribute.varying:
            shares = log_real_shares.setdefault(one.panelist, [])
            shares.append(np.log(each.padding[one].real_share))

    for panelist, shares in log_real_shares.items():
        j = problem.panelists[panelist]
        log_noise[:, panelist] = padded[:, j] + np.mean(shares)
        log_disagreement[:, panelist] = draws["log_panelist_disagreement"][:, j] + np.mean(shares)
    disagreement = _relative(log_disagreement) * (1 if problem.panel.replicated else np.nan)
    return PanelPosterior(scale_use, _relative(log_noise), disagreement, np.median(information))


def _relative(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs) / typical(np.exp(logs))[:, None]


def _attribute(
    problem: Problem, a: int, draws: Draws, rng: np.random.Generator
) -> AttributePosterior:
    fitted = problem.attributes[a]
    attribute, unit, count = fitted.attribute, fitted.rough.unit, len(draws["log_nu"])
    product = unit * draws["product_effect"][..., a]
    product -= product[:, fitted.linked].mean(axis=1, keepdims=True)
    order = unit * draws["order_effect"][..., a]

    pattern = np.concatenate([product.mean(axis=0), order.mean(axis=0)])
    measures: dict[int, dict[str, float]] = {}
    sittings = []
    for index, one in enumerate(attribute.series):
        slope, noise = (0.0 if one.y.size else 1.0), unit
        row: dict[str, np.ndarray] = {}
        if one.varies:
            drawn = draw_series(problem, a, one, draws, rng)
            slope, noise = drawn.slope.mean(), drawn.noise.mean()
            row |= summarised(drawn.slope, "scale_use")
            row |= summarised(drawn.noise, "noise")
            if problem.panel.replicated:
                row |= summarised(drawn.disagreement, "disagreement")
            row["p_reversed"] = np.asarray(drawn.p_reversed)
        elif one.y.size:
            row |= summarised(np.zeros(1), "scale_use") | {"p_reversed": np.zeros(())}
        measures[one.panelist] = {name: float(value) for name, value in row.items()}
        left = one.scores - slope * (one.basis.indicators @ pattern)
        for sitting in np.unique(one.sittings):
            within = left[one.sittings == sitting]
            sittings.append((index, within.mean(), noise**2 / len(within)))

    indices, means, variances = map(np.array, zip(*sittings, strict=True))
    levels = fit_levels(indices, means, variances, count, rng)
    for one, level in zip(attribute.series, levels.level, strict=True):
        measures[one.panelist]["level"] = float(level)
    product[:, ~fitted.linked] = np.nan
    return AttributePosterior(fitted, product, order, levels, measures)
