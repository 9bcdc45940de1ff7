"""What the likelihood integrates out, drawn afterwards: a series' slope, noise and component."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from dagster_taste.inference.sampling import Draws
from .contrasts import Series
from .stan_data import REVERSED_SPREAD, Problem

_OWN, _REVERSED = 1, 2
# A panelist whose overall scale use is below this runs backwards on every attribute.
BACKWARDS = -0.5


@dataclass(frozen=True)
class SeriesDraws:
    """Noise and disagreement are in score units."""

    slope: np.ndarray
    noise: np.ndarray
    disagreement: np.ndarray
    p_reversed: float


def draw_series(
    problem: Problem, a: int, series: Series, draws: Draws, rng: np.random.Generator
) -> SeriesDraws:
    """The symbols are those of stan/functions/series.stan; arrays are components × draws."""
    fitted, j = problem.attributes[a], problem.panelists[series.panelist]
    unit, d, padding = fitted.rough.unit, series.basis.d, fitted.padding[series]
    y, n = series.y / unit, len(d)
    effects = np.hstack([draws["product_effect"][..., a], draws["order_effect"][..., a]])
    m = effects @ series.basis.design.T
    nu, spread = np.exp(draws["log_nu"]), np.exp(draws["log_spread"])
    p_own = 1 / (1 + np.exp(-draws["logit_own"]))
    log_noise = draws["log_attribute_noise"][:, a] + draws["log_panelist_noise"][:, j]
    noise2 = fitted.noise_floor + np.exp(2 * log_noise)
    tau = draws["attribute_disagreement"][:, a] * np.exp(draws["log_panelist_disagreement"][:, j])

    ones, scale_use, forwards = np.ones_like(nu), draws["scale_use"][:, j], 1 - fitted.p_reversed
    prior = np.array([forwards * (1 - p_own), forwards * p_own, fitted.p_reversed * ones])
    slope = np.array([scale_use, scale_use, -ones])
    spread2 = np.array([spread, spread, REVERSED_SPREAD * ones]) ** 2
    tau2 = np.array([tau**2, tau**2 + problem.own_disagreement**2, tau**2])

    levels, stratum = np.unique(d, return_inverse=True)
    member = (stratum[:, None] == np.arange(len(levels))).astype(float)
    v = noise2[:, None] + tau2[..., None] * levels
    big_s, c, q = (
        np.sum(x @ member / v, axis=-1) for x in (y * y + padding.variance, m * y, m * m)
    )
    widening, gap = 1 + spread2 * q, c - slope * q
    distance = big_s - 2 * slope * c + slope**2 * q - spread2 * gap**2 / widening
    log_density = -0.5 * (
        np.log(v) @ member.sum(axis=0) + np.log(widening) + (nu + n) * np.log1p(distance / nu)
    )
    with np.errstate(divide="ignore"):
        share = softmax(np.log(prior) + log_density, axis=0)

    u = rng.random(len(nu))
    component = np.select([u < share[_REVERSED], u > 1 - share[_OWN]], [_REVERSED, _OWN], 0)
    drawn = (component, np.arange(len(nu)))
    multiplier = (nu + distance[drawn]) / rng.chisquare(nu + n)
    # Padding only limits a series' say in the panel's pattern. Its own measures are without it.
    real = padding.real_share**2
    slope_variance = spread2[drawn] / (1 + (spread2 * q)[drawn] / real)
    slope_mean = slope[drawn] + slope_variance * gap[drawn] / real
    return SeriesDraws(
        slope=rng.normal(slope_mean, np.sqrt(multiplier * slope_variance)),
        noise=unit * np.sqrt(np.maximum(real * multiplier * noise2, fitted.noise_floor)),
        disagreement=unit * np.sqrt(real * multiplier * tau2[drawn]),
        p_reversed=float(np.where(scale_use < BACKWARDS, 1, share[_REVERSED]).mean()),
    )
