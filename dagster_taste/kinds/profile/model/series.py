"""What the likelihood needs of each series, and what is known of each panelist before sampling."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from .consensus import Consensus
from .contrasts import Attribute, Panel, Series
from .shared_errors import shared_errors

_TYPICAL_SPREAD = 0.2
# How much more often than the panel someone's scores lie at the ends, as a normal deviate.
_HABITS = np.linspace(-2.5, 0, 26)
# Someone counts in full up to this multiple of the median panelist's error variance.
_FULL_SAY = 2.5


@dataclass(frozen=True)
class Room:
    """What the ends of the scale leave of a series' signal and of its error; 1 is all."""

    signal: float
    error: float


def room_on_the_scale(attributes: list[Attribute]) -> dict[Series, Room]:
    """Scores at an end of the scale have been cut off there, as a low scorer's are by the floor.

    A slope shrinks with the share of scores between the ends, and an sd with a power of it. The
    share is that which the person's habit over all attributes predicts, so that it cannot excuse
    missing one of them.
    """
    excess: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(len(_HABITS)))
    usual = {}
    for attribute in attributes:
        (low, high), series = attribute.ends, attribute.compared
        inside = [np.sum((one.scores > low) & (one.scores < high)) for one in series]
        usual[attribute] = (sum(inside) + 0.5) / (sum(len(one.scores) for one in series) + 1)
        for one, count in zip(series, inside, strict=True):
            excess[one.panelist] += (
                len(one.scores) * ndtr(ndtri(usual[attribute]) + _HABITS) - count
            )
    rooms = {}
    for attribute, share in usual.items():
        for one in attribute.compared:
            # The habit's own term keeps one stray score from counting for much.
            habit = np.interp(0, excess[one.panelist] + 2 * _HABITS, _HABITS)
            left = max(ndtr(ndtri(share) + habit) / share, 0.2)
            # Near one end, scores are cut off in the thick of their scatter. From the middle of
            # the scale only the tails are, and those hold much of the variance.
            place = (one.scores.mean() - attribute.ends[0]) / np.ptp(attribute.ends)
            rooms[one] = Room(left, left ** (0.55 + 0.85 * (4 * place * (1 - place)) ** 4))
    return rooms


def contrasts_and_pattern(fit: Consensus, one: Series, room: Room) -> tuple[np.ndarray, np.ndarray]:
    """In the attribute's unit, as if the scale had no ends for this panelist."""
    return one.y / fit.unit / room.error, fit.patterns[one] * room.signal / room.error


def series_sums(fit: Consensus, one: Series, room: Room, shared: np.ndarray) -> list[float]:
    """A column of `sums` in stan/functions/series.stan."""
    (y, m), d, sums = contrasts_and_pattern(fit, one, room), one.basis.d, []
    y = y - shared
    rounding = (fit.attribute.step / fit.unit) ** 2 / 12
    for part in (d == 0, d > 0):
        yy, my, mm, n = y[part] @ y[part], m[part] @ y[part], m[part] @ m[part], part.sum()
        # Equal scores show only that the noise is under one step of the scale.
        sums += [n, max(yy, my**2 / (mm + 1e-12) * (n > 1) + (n - 1) * rounding), my, mm]
    times = d[d > 0].mean() if d.any() else 0.0
    blur = np.median(fit.product.trust * fit.product.se**2) * (room.signal / room.error) ** 2
    return [*sums, times, times * blur, rounding]


@dataclass(frozen=True)
class RoughPanel:
    """Each panelist's scale use and log noise by least squares, and their precisions."""

    scale_use: np.ndarray
    scale_information: np.ndarray
    log_noise: np.ndarray
    noise_information: np.ndarray
    disagreement_information: np.ndarray
    luck: tuple[float, float]
    """The sds that shared and heavy-tailed errors add to those two."""
    shared: dict[Series, np.ndarray]
    """The part of each series' errors that its panelist's other attributes predict."""
    whole_error: np.ndarray
    """For each attribute, the sd of its errors over that of the rest of them."""

    @property
    def weights(self) -> np.ndarray:
        """Each panelist's say in the panel's means. Only a noisy panelist's is cut."""
        variance = np.exp(
            2 * self.log_noise * self.noise_information / (self.noise_information + 10)
        )
        return np.minimum(_FULL_SAY * np.median(variance) / variance, 1)

    @property
    def stretch(self) -> float:
        """The panel's mean scale use, over its mean with those weights."""
        trust = self.scale_information / (self.scale_information + 10)
        scale_use = np.clip(1 + trust * (self.scale_use - 1), 0.1, None)
        return float(scale_use.mean() / np.average(scale_use, weights=self.weights))


def rough_panel(panel: Panel, fits: list[Consensus], rooms: dict[Series, Room]) -> RoughPanel:
    slope, slope_weight, log_noise, noise_weight, tau_weight = np.zeros((5, len(panel.panelists)))
    errors, patterns = np.zeros((2, panel.servings, len(fits)))
    varying = [one for fit in fits for one in fit.attribute.varying]
    for a, fit in enumerate(fits):
        for one in fit.attribute.varying:
            j, v, n = one.panelist, fit.variance(one), len(one.y)
            y, m = contrasts_and_pattern(fit, one, rooms[one]) / np.sqrt(v)
            narrowing = 1 / (1 + _TYPICAL_SPREAD**2 * m @ m)
            slope[j] += (m @ y - m @ m) * narrowing
            slope_weight[j] += m @ m * narrowing
            # Around its own slope, as far as that shows: a reversal is no error.
            residual = y - (m @ y + 2) / (m @ m + 2) * m
            size, weight = np.mean(residual**2) + 0.01, 1 / (0.7 / n + _TYPICAL_SPREAD**2)
            log_noise[j] += weight * np.log(size) / 2
            noise_weight[j] += weight
            tau_weight[j] += np.sum((1 - fit.noise**2 / v) ** 2)
            errors[one.servings, a] = residual @ one.basis.rotation
            patterns[one.servings, a] = narrowing * m @ one.basis.rotation
    noise = log_noise / (noise_weight + 1e-9)
    owner = np.zeros(panel.servings, dtype=int)
    for one in varying:
        owner[one.servings] = one.panelist
    own_noise = np.exp(noise)[owner, None]
    people = np.count_nonzero(noise_weight)
    common = shared_errors(errors / own_noise, patterns)
    predicted = common.predicted * own_noise
    shared = {
        one: np.sqrt(fit.variance(one)) * (one.basis.rotation @ predicted[one.servings, a])
        for a, fit in enumerate(fits)
        for one in fit.attribute.varying
    }
    contrasts = sum(len(one.y) for one in varying) / people
    luck = (
        np.sqrt(common.along_patterns / people) / (slope_weight.sum() / people + 1),
        # People also differ, by about this much, in what share of their noise is shared.
        np.hypot(np.sqrt(common.in_squares / contrasts), 0.6 * np.log(common.whole).mean()),
    )
    noise -= np.average(noise, weights=noise_weight) * (noise_weight > 0)
    scale_use = 1 + slope / (slope_weight + 0.1)
    return RoughPanel(
        scale_use, slope_weight, noise, noise_weight, tau_weight, luck, shared, common.whole
    )
