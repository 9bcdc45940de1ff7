"""Fitting the profiling model, and turning Stan's draws into the quantities we publish."""

from dataclasses import dataclass

import numpy as np

from dagster_taste.analysis.intervals import summarised
from dagster_taste.analysis.profile.levels import Levels, fit_levels
from dagster_taste.analysis.profile.series_posterior import draw_series
from dagster_taste.analysis.profile.stan_data import FittedAttribute, Problem
from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampling import CHAINS, Draws, Effort, Fit, fit_model

EFFORTS = (Effort(120, 400), Effort(400, 1000, 0.9), Effort(1000, 1000, 0.97, thin=4))

# Constant series lower a panelist's scale use only as far as their information on slope
# outweighs this much. Where the products hardly differ, a tie is a fair answer.
_TIE_PRIOR_INFORMATION = 10.0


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
    """Draws × panelists, relative to the panel; NaN for a panelist with no varying series."""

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
        panel = _panel(problem, draws, rng)
        attributes = [_attribute(problem, a, draws, rng) for a in range(len(problem.attributes))]
        fitted = list(problem.panelists)
        key = [each.product_effect[:, each.fitted.linked] for each in attributes]
        key += [panel.scale_use[:, fitted], draws["log_panelist_noise"]]
        key += [draws["log_attribute_noise"]]
        # Per-series measures are independent draws given these, so they mix at least as well.
        other = [draws[name] for name in ("log_spread", "log_nu", "logit_own")]
        if problem.panel.replicated:
            other += [draws["attribute_disagreement"], draws["log_panelist_disagreement"]]
        if len(problem.panel.positions) > 1:
            other += [draws["order_effect"]]
        return Posterior(panel, attributes, draws), mixing(CHAINS, key, other)

    return fit_model("profiling", problem.stan_data(), summarise, EFFORTS, seed, "profiling")


def _panel(problem: Problem, draws: Draws, rng: np.random.Generator) -> PanelPosterior:
    fitted = list(problem.panelists)
    scale_use, noise, disagreement = np.full(
        (3, len(draws["log_nu"]), len(problem.panel.panelists)), np.nan
    )
    responsiveness, information = _responsiveness(problem, draws, rng)
    slope = draws["scale_use"] * responsiveness[:, fitted]
    # Flat-liners count as zeros in the panel's mean.
    compared = {one.panelist for each in problem.attributes for one in each.attribute.compared}
    scale_use[:, fitted] = slope * len(compared) / slope.sum(axis=1, keepdims=True)

    log_noise = np.zeros_like(slope)
    for a, each in enumerate(problem.attributes):
        above_floor = np.exp(draws["log_attribute_noise"][:, [a]] + draws["log_panelist_noise"])
        log_noise += 0.5 * np.log(each.noise_floor + above_floor**2) / len(problem.attributes)
    noise[:, fitted] = _relative(log_noise)
    if problem.panel.replicated:
        disagreement[:, fitted] = _relative(draws["log_panelist_disagreement"])
    return PanelPosterior(scale_use, noise, disagreement, information)


def _relative(logs: np.ndarray) -> np.ndarray:
    # The median, so that a few poor panelists do not make the rest look good.
    return np.exp(logs - np.median(logs, axis=1, keepdims=True))


def _responsiveness(
    problem: Problem, draws: Draws, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The factor on each panelist's slope from how often their series vary, against the panel.

    A Bayesian bootstrap over attributes gives its uncertainty. With no constant series it is 1.
    """
    shape = (len(problem.attributes), len(problem.panel.panelists))
    information, response = np.zeros(shape), np.zeros(shape)
    for a, each in enumerate(problem.attributes):
        compared = each.attribute.compared
        share = len(each.attribute.varying) / len(compared)
        pattern = share * draws["product_effect"][..., a].mean(axis=0)
        for one in compared:
            m = one.ballot.design[:, : len(pattern)] @ pattern
            v = each.rough.noise**2 + each.rough.disagreement**2 * one.ballot.d
            information[a, one.panelist] = np.sum(m**2 / v)
            response[a, one.panelist] = one.varies / share
    weight = rng.exponential(size=(len(draws["log_nu"]), len(problem.attributes)))
    responded = weight @ (information * response) + _TIE_PRIOR_INFORMATION
    expected = weight @ information + _TIE_PRIOR_INFORMATION
    return responded / expected, float(np.median(information.sum(axis=0)))


def _attribute(
    problem: Problem, a: int, draws: Draws, rng: np.random.Generator
) -> AttributePosterior:
    fitted = problem.attributes[a]
    attribute, unit, count = fitted.attribute, fitted.rough.unit, len(draws["log_nu"])
    product = unit * draws["product_effect"][..., a]
    product -= product[:, fitted.linked].mean(axis=1, keepdims=True)
    order = unit * draws["order_effect"][..., a]

    # The fit describes the series that vary; the panel's effect also averages in the constant ones.
    varying, constant = len(attribute.varying), len(attribute.compared) - len(attribute.varying)
    share = rng.beta(varying, constant, (count, 1)) if constant else np.ones((count, 1))

    pattern = np.concatenate([product.mean(axis=0), order.mean(axis=0)])
    measures: dict[int, dict[str, float]] = {}
    sittings = []
    for index, one in enumerate(attribute.series):
        slope, noise, row = (0.0 if one.y.size else 1.0), unit, {}
        if one.varies:
            drawn = draw_series(problem, a, one, draws, rng)
            slope, noise = drawn.slope.mean(), drawn.noise.mean()
            row |= summarised(drawn.slope / share.mean(), "scale_use")
            row |= summarised(drawn.noise, "noise")
            if problem.panel.replicated:
                row |= summarised(drawn.disagreement, "disagreement")
            row["p_reversed"] = np.asarray(drawn.p_reversed)
        elif one.y.size:
            row |= summarised(np.zeros(1), "scale_use") | {"p_reversed": np.zeros(())}
        measures[one.panelist] = {name: float(value) for name, value in row.items()}
        left = one.scores - slope * (one.ballot.servings @ pattern)
        for sitting in np.unique(one.sittings):
            within = left[one.sittings == sitting]
            sittings.append((index, within.mean(), noise**2 / len(within)))

    indices, means, variances = map(np.array, zip(*sittings, strict=True))
    levels = fit_levels(indices, means, variances, count, rng)
    for one, level in zip(attribute.series, levels.level, strict=True):
        measures[one.panelist]["level"] = float(level)
    product[:, ~fitted.linked] = np.nan
    return AttributePosterior(fitted, share * product, share * order, levels, measures)
