"""What the likelihood integrates out, drawn afterwards: a series' behaviour, range and slope."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax

from dagster_taste.inference.sampling import Draws
from .contrasts import Series
from .series import contrasts_and_pattern
from .stan_data import BEHAVIOURS, Problem

# A panelist whose overall scale use is below this runs backwards on every attribute.
BACKWARDS = -0.5
_MOST_DRAWS = 800
# As in profiling.stan: the share of series that miss, and of those the share that is quiet.
_MISSED, _QUIETLY = 0.025, 0.4


@dataclass(frozen=True)
class SeriesDraws:
    """Draws × the series that vary on an attribute. Noise and disagreement are in score units."""

    scale_use: np.ndarray
    noise: np.ndarray
    disagreement: np.ndarray
    p_reversed: np.ndarray
    p_missed: np.ndarray


def draw_series(problem: Problem, a: int, draws: Draws, rng: np.random.Generator) -> SeriesDraws:
    """The names are those of stan/functions/series.stan. Arrays are behaviours × draws × series."""
    fit, s = problem.attributes[a], problem.sums[a]
    some = slice(None, None, -(-len(draws["log_spread"]) // _MOST_DRAWS))
    people = [problem.panelists[one.panelist] for one in fit.attribute.varying]
    own = np.moveaxis(draws["by_panelist"][some][:, people], -1, 0)
    usual = draws["by_attribute"][some, a].T[..., None]
    follows, width, nu, scale, extra, coupled = problem.behaviours.T[..., None, None]

    within, tau2 = (usual[1] * own[1]) ** 2 + s[10], (usual[2] * own[2]) ** 2 + extra**2
    between = within + s[9] + s[8] * tau2
    yy, my, mm = (s[i] / within + s[4 + i] / between for i in (1, 2, 3))
    slope = usual[0] * follows * own[0]
    spread = usual[0] * (follows**2 * np.exp(draws["log_spread"][some, None]) + width)
    nu, widening = np.where(nu > 0, nu, usual[3]), 1 + spread**2 * mm
    cross, match = slope * my / widening, slope**2 * mm / widening
    big_a = yy - (spread * my) ** 2 / widening + (1 - coupled) * (match - 2 * cross) + nu * scale**2
    b, k = coupled * cross, s[0] + s[4] + nu
    t = (b + np.sqrt(b**2 + 4 * big_a * k)) / (2 * big_a)
    curvature = big_a * t**2 + k
    log_density = (
        k * np.log(t) - big_a * t**2 / 2 + b * t - coupled * match / 2 + nu * (np.log(scale) + 0.5)
    )
    log_density -= (np.log(widening * curvature / (2 * nu)) + s[4] * np.log(between)) / 2
    with np.errstate(divide="ignore"):
        share = softmax(np.log(usual[4:]) + log_density, axis=0)

    chosen = np.argmax(share.cumsum(axis=0) >= rng.random(share.shape[1:]), axis=0)[None]
    t, curvature, slope, spread, widening, my, mm, tau2, coupled = (
        np.take_along_axis(np.broadcast_to(x, share.shape), chosen, 0)[0]
        for x in (t, curvature, slope, spread, widening, my, mm, tau2, coupled)
    )
    extent = np.exp(rng.normal(-np.log(t), curvature**-0.5))
    expected = slope * extent**coupled
    mean = expected + spread**2 * (my - expected * mm) / widening
    rooms = [problem.rooms[one] for one in fit.attribute.varying]
    signal, error = np.array([(room.signal, room.error) for room in rooms]).T
    size, shares = (
        fit.unit * problem.rough.whole_error[a] * error * extent,
        dict(zip(BEHAVIOURS, share, strict=True)),
    )
    return SeriesDraws(
        scale_use=signal * rng.normal(mean, extent * spread / np.sqrt(widening)),
        noise=np.maximum(size * np.sqrt(within), fit.attribute.step / np.sqrt(12)),
        disagreement=size * np.sqrt(tau2) * (1 if problem.panel.replicated else np.nan),
        p_reversed=np.where(own[0] < BACKWARDS, 1, shares["reversed"]).mean(axis=0),
        p_missed=(shares["misses"] + shares["misses quietly"]).mean(axis=0),
    )


def p_constant_misses(problem: Problem, a: int, one: Series) -> float:
    """That one score throughout is a miss. A few whole numbers often tie by chance."""
    fit, room = problem.attributes[a], problem.rooms[one]
    _, pattern = contrasts_and_pattern(fit, one, room)
    sd, reach = np.sqrt(fit.variance(one)), 0.4 * fit.attribute.step / fit.unit / room.error
    follows, blind = (
        np.prod(ndtr((reach - m) / sd) - ndtr((-reach - m) / sd)) for m in (np.abs(pattern), 0)
    )
    missed = _MISSED * (_QUIETLY + (1 - _QUIETLY) * blind)
    return float(missed / (missed + (1 - _MISSED) * follows))
