"""What least squares says of each series: its slope on the panel's pattern, and its errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import fdtr

from dagster_taste.stats.repeated import person_sums
from .consensus import Consensus
from .contrasts import Panel, Series

# How far the slopes of one person usually vary between attributes.
_SPREAD = 0.2
# What is usual for a person or an attribute counts as this many degrees of freedom.
_PRIOR_FREEDOM = 3
# Residuals show only about half of the errors' heavy tails.
_UNSEEN_TAILS = 1.7
# What a slope has beyond this comes from a faint pattern, and counts as two standard errors.
_STEEPEST = 3
_TINY = 1e-9


@dataclass(frozen=True)
class SeriesSums:
    """Arrays with an entry for each series that holds a comparison, in its attribute's unit.

    Those with two rows are about the errors between repeats, and those between products.
    """

    panelists: int
    panelist: np.ndarray
    attribute: np.ndarray
    contrasts: np.ndarray
    """How many independent comparisons it holds."""
    varies: np.ndarray
    slope: np.ndarray
    slope_variance: np.ndarray
    signal: np.ndarray
    """The sum of squares of the pattern, which is what the rest of the panel shows."""
    repeats: np.ndarray
    """How often a product was tasted, or 0 in a study without replicates."""
    squares: np.ndarray
    freedom: np.ndarray
    """One score throughout has none."""
    typical: np.ndarray
    """The variances of a typical panelist."""
    shared: np.ndarray
    """By how much errors that attributes share raise the variance of a mean slope, and of noise."""

    @classmethod
    def of(cls, panel: Panel, fits: list[Consensus]) -> Self:
        rows, errors, patterns = [], *np.zeros((2, panel.servings, len(fits)))
        owner = np.zeros(panel.servings, dtype=int)
        for a, fit in enumerate(fits):
            for one in fit.attribute.compared:
                sums, error = _least_squares(fit, one, panel.replicated)
                rows.append((one.panelist, a, one.varies, *sums))
                served = np.array([error, fit.patterns[one]]) @ one.basis.rotation
                errors[one.servings, a], patterns[one.servings, a] = served
                owner[one.servings] = one.panelist
        columns = np.array(rows).T
        (who, attribute), (varies, slope, signal, repeats) = columns[:2].astype(int), columns[2:6]
        squares, freedom, typical = columns[6:].reshape(3, 2, -1)
        # The panel's mean slope is 1 by definition, whatever pooling has done to the pattern.
        follows = [j not in fits[a].backwards for j, a in zip(who, attribute, strict=True)]
        gain = _mean(slope, follows * signal / typical[1], attribute).clip(0.3)
        # For someone with a wide range, the others' pattern is weaker than the whole panel's.
        gain *= 1 + (_mean(slope / gain, signal / typical[1], who) - 1).clip(-1, 1) / len(set(who))
        slope, signal = slope / gain, signal * gain**2
        freedom[1] -= signal > _TINY
        # Equal scores show only that the noise is under one step of the scale.
        rounding = np.array([(fit.attribute.step / fit.unit) ** 2 / 12 for fit in fits])[attribute]
        freedom *= varies
        squares = np.maximum(squares, rounding * freedom) * (freedom > 0)
        # Around each one's own slope, or those who miss or reverse it would excuse themselves.
        typical[1] *= _mean_square(squares[1] / typical[1], freedom[1], attribute)
        # A slope's error is the series' own, drawn toward its repeats' and toward its panelist's.
        relative = _mean_square((squares / typical).sum(axis=0), freedom.sum(axis=0), who)
        for own, count in zip(squares / typical, freedom, strict=True):
            relative = (own + _PRIOR_FREEDOM * relative) / (count + _PRIOR_FREEDOM)
        information = signal / typical[1] + _TINY
        # Between two products, the gap from the person's usual slope is all there is of an error.
        faintness = varies * (freedom[1] == 0) * (signal > _TINY) / (1 + _SPREAD**2 * information)
        gap = information * (slope - _mean(slope, information, who)) ** 2
        squares[1] += faintness**2 * np.clip(faintness * gap * typical[1], rounding, 9 * typical[1])
        freedom[1] += (faintness**2).round(1)
        return cls(
            panelists=len(panel.panelists),
            panelist=who,
            attribute=attribute,
            contrasts=np.array([len(one.y) for fit in fits for one in fit.attribute.compared]),
            varies=varies > 0,
            slope=slope,
            slope_variance=np.maximum(
                relative / information, (np.abs(slope) - _STEEPEST).clip(0) ** 2 / 4
            ),
            signal=signal,
            repeats=repeats,
            squares=squares,
            freedom=freedom,
            typical=typical,
            shared=_shared(errors, patterns, owner),
        )

    @property
    def weight(self) -> np.ndarray:
        """In the panelist's overall scale use. A plain attribute counts more, but not for all."""
        information = self.signal / self.typical[1] + _TINY
        return information / (1 + _SPREAD**2 * information)

    @cached_property
    def quiet(self) -> np.ndarray:
        """Where the errors are far below the person's usual, as when they write next to nothing.

        These are not pooled, which would publish an error that nobody made.
        """
        relative, freedom = self.squares / self.typical, np.maximum(self.freedom, _TINY)
        usual = _mean_square(relative.sum(axis=0), freedom.sum(axis=0), self.panelist)
        return (self.freedom >= 1) & (fdtr(freedom, 10, relative / freedom / usual) < 0.01)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each panelist."""
        return np.bincount(self.panelist, values, self.panelists)

    def unpooled(self) -> dict[str, np.ndarray]:
        """The columns of `panelist_measurements`, with no pull toward the panel.

        Averaging the pooled figures over studies would count the prior once for each.
        """
        weight, part = self.weight, int(not self.freedom[0].any())
        squares, freedom = self.squares[part] / self.typical[part], self.freedom[part]
        with np.errstate(divide="ignore", invalid="ignore"):
            noise = np.sqrt(self.total(squares) / self.total(freedom))
            variance = self.total(weight**2 * self.slope_variance) / self.total(weight) ** 2
            scale_use = self.total(weight * self.slope) / self.total(weight)
            # A slope that departs from the person's usual one leaves errors too, as a miss does.
            astray = self.signal * (self.slope - scale_use[self.panelist]) ** 2
            count = self.total(self.contrasts)
            return {
                "error": np.sqrt(self.total(self.squares.sum(axis=0) + astray) / count),
                "log_error_se": np.sqrt(self.shared[1] / (2 * count)),
                "scale_use": scale_use,
                "scale_use_se": np.sqrt(self.shared[0] * variance),
                "noise": noise / np.nanmedian(noise),
                "log_noise_se": np.sqrt(self.shared[1] / (2 * self.total(freedom))),
            }


def _mean(slope: np.ndarray, information: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each series' group's mean slope, drawn a little toward 1."""
    total = np.bincount(group, information * (slope - 1))
    return 1 + (total / (np.bincount(group, information) + _PRIOR_FREEDOM))[group]


def _mean_square(squares: np.ndarray, freedom: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each series' group's mean square, drawn a little toward 1."""
    return _mean(squares / np.maximum(freedom, _TINY), freedom, group)


def _least_squares(fit: Consensus, one: Series, replicated: bool) -> tuple[list[float], np.ndarray]:
    """A series' figures in the order of `SeriesSums`, from its slope on, and its errors."""
    y, m = one.basis.rotation @ one.mended / fit.unit, fit.patterns[one]
    between = (one.basis.d > 0) | (not replicated)
    signal = m[between] @ m[between]
    slope = m[between] @ y[between] / signal if signal > _TINY else 0.0
    error = y - np.where(between, slope, min(abs(slope), 1)) * m
    repeats = one.basis.d[between].mean() if replicated and between.any() else 0.0
    squares = (error[part] @ error[part] for part in (~between, between))
    typical = fit.noise**2, fit.noise**2 + repeats * fit.disagreement**2
    return [slope, signal, repeats, *squares, *np.bincount(between, minlength=2), *typical], error


def _shared(errors: np.ndarray, patterns: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """Design effects, from servings × attributes. One off serving would count once for each."""
    served = np.maximum(np.bincount(owner), 1)[owner, None]
    usual = person_sums(owner, errors**2)[owner] / served
    size = usual.mean(axis=1, keepdims=True) + _TINY
    terms = np.array([errors * patterns / np.sqrt(size), (errors**2 - usual) / size])
    together = np.sum(terms.sum(axis=2) ** 2, axis=1)
    # Heavy tails make the squares vary more than a normal's would, whose variance is 2.
    apart = np.sum(terms[0] ** 2), 2 * np.sum((usual / size) ** 2)
    return np.maximum(together / (np.array(apart) + _TINY), 1) * [1, _UNSEEN_TAILS]
