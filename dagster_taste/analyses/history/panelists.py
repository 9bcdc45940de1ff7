"""Each panelist's running measures and alerts.

A study measures people only against those who sat with them. So each study is first put on the
footing of the earlier ones, through the people whom they share.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dagster_taste.tables.history import ALERT_OPENINGS
from .track import LONGEST_PAST, Measurement, Track, pooled

_Z95 = 1.96
_PEOPLE_SD = 0.3
_LINK_SD = 1.0
_DRIFT_SD = 0.02
_HUBER = 1.5
_DISCRIMINATION_KEPT = 0.7
# The stated standard errors count as this many figures when the panel's own scatter is learned.
_TRUST = 30


@dataclass(frozen=True)
class Trait:
    """Tracks hold log noise, and the negative of scale use, so that higher is worse in both."""

    name: str
    typical: float
    wobble: float
    """The sd of a steady person from study to study, beyond the error of measuring them."""
    smallest_change: float

    def shown(self, value: float) -> float:
        return math.exp(value) if self.name == "noise" else -value


SCALE_USE = Trait("scale_use", typical=-1.0, wobble=0.03, smallest_change=0.2)
NOISE = Trait("noise", typical=0.0, wobble=0.07, smallest_change=math.log(1.3))


class _Follower:
    """One measure, for everybody on a panel."""

    def __init__(self, measure: Trait) -> None:
        self.measure = measure
        start = Measurement(measure.typical, _PEOPLE_SD**2)
        self.tracks: dict[str, Track] = defaultdict(
            lambda: Track(start, _DRIFT_SD**2, measure.smallest_change)
        )
        self.readings: dict[str, dict[int, Measurement]] = defaultdict(dict)
        """Each person's linked measurements, by the study's turn."""
        self._excess, self._measured = float(_TRUST), _TRUST

    def add(self, turn: int, measured: dict[str, Measurement]) -> dict[str, dict[str, float]]:
        """Takes in a study, and returns each person's figure and limit, as published."""
        inflation, shown, excess = max(self._excess / self._measured, 1.0), {}, []
        for person, measurement in self._linked(measured).items():
            track, stated = self.tracks[person], measurement.variance + self.measure.wobble**2
            if track.usual and not track.episode:
                gap = measurement.value - track.running.value
                # Capped, so that real changes do not teach us to expect them.
                excess.append(min(gap**2 / (stated + track.running.variance), 6.0))
            name, variance = self.measure.name, inflation * stated
            shown[person] = {
                f"study_{name}": self.measure.shown(measurement.value),
                f"{name}_limit": self.measure.shown(track.limit(variance)),
            }
            self.readings[person][turn] = Measurement(measurement.value, variance)
            track.add(self.readings[person][turn])
        self._excess += sum(excess)
        self._measured += len(excess)
        return shown

    def running(self, person: str) -> dict[str, float]:
        if person not in self.tracks:
            return {}
        now, name = self.tracks[person].running, self.measure.name
        reach = _Z95 * math.sqrt(now.variance)
        lo, hi = sorted(self.measure.shown(now.value + side * reach) for side in (-1, 1))
        return {name: self.measure.shown(now.value), f"{name}_lo": lo, f"{name}_hi": hi}

    def change(self, person: str, other: "_Follower") -> tuple[float, float] | None:
        """Before and since, while the person is worse than their own past.

        Where the `other` measure has moved along, only the person's range has changed.
        """
        track = self.tracks.get(person)
        if track is None or not track.episode:
            return None
        before, since = (self.measure.shown(x.value) for x in (track.past, pooled(track.episode)))
        onset = list(self.readings[person])[-len(track.episode)]
        own, moved = since / max(before, 0.1), other._ratio(person, onset)
        kept = moved / own if self.measure is NOISE else own / max(moved, 0.1)
        # On the log scale, under half of the change is lost discrimination, and that is little.
        only_range = own > 0 and kept > max(math.sqrt(min(own, 1 / own)), _DISCRIMINATION_KEPT)
        return None if only_range else (before, since)

    def _ratio(self, person: str, onset: int) -> float:
        """The measure from one turn on, over what it was before."""
        readings = self.readings[person].items()
        parts = [[x for turn, x in readings if (turn >= onset) == late] for late in (False, True)]
        if not all(parts):
            return 1.0
        before, since = (self.measure.shown(pooled(part[-LONGEST_PAST:]).value) for part in parts)
        return since / max(before, 0.1)

    def _linked(self, measured: dict[str, Measurement]) -> dict[str, Measurement]:
        """Noise is shifted, and scale use stretched, to agree with what returning people did."""
        known = [person for person in measured if person in self.tracks]
        if not known:
            return measured
        seen, seen_variance, expected, expected_variance = np.array(
            [(*measured[p], *self.tracks[p].running) for p in known]
        ).T
        stretches = self.measure is SCALE_USE
        lever = expected if stretches else np.ones(len(known))
        precision = 1 / (seen_variance + expected_variance + self.measure.wobble**2)
        # Robustly, or one person's change would be spread over everybody else.
        link, weight = 0.0, precision
        for _ in range(10):
            information = float(weight @ lever**2) + _LINK_SD**-2
            last, link = link, float(weight @ (lever * (seen - expected)) / information)
            if link == last:
                break
            z = np.abs(seen - expected - link * lever) * np.sqrt(precision)
            weight = precision / np.maximum(z / _HUBER, 1) ** 2
        factor, shift = (max(1 + link, 0.2), 0.0) if stretches else (1.0, link)
        # Those who set the link were moved toward their own past, which offsets its error.
        doubt = {
            p: 0.0 if p in self.tracks and len(known) > 2 else 1 / information for p in measured
        }
        return {
            person: Measurement((r.value - shift) / factor, r.variance / factor**2 + doubt[person])
            for person, r in measured.items()
        }


def panelist_history(measurements: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """From one panel's `panelist_measurements`, with study and date, in order of date."""
    # A person's figure can move with the method alone, so each method has a past of its own.
    followers: dict[int | None, tuple[_Follower, _Follower]] = defaultdict(
        lambda: (_Follower(SCALE_USE), _Follower(NOISE))
    )
    signed = measurements.with_columns(-pl.col("scale_use"), pl.col("noise").log())
    studies = signed.rows_by_key(["study", "date"], named=True)
    for turn, ((study, date), rows) in enumerate(studies.items()):
        scale_use, noise = followers[rows[0]["method"]]
        shown = [
            follower.add(turn, _measured(rows, follower.measure.name, error))
            for follower, error in ((scale_use, "scale_use_se"), (noise, "log_noise_se"))
        ]
        for person in sorted({row["panelist"] for row in rows}):
            yield {
                "study": study,
                "date": date,
                "panelist": person,
                **scale_use.running(person),
                **noise.running(person),
                "alert": _alert(scale_use.change(person, noise), noise.change(person, scale_use)),
                **shown[0].get(person, {}),
                **shown[1].get(person, {}),
            }


def _measured(rows: list[dict[str, Any]], value: str, error: str) -> dict[str, Measurement]:
    """Aliases can give one person two codes in one study."""
    measured = defaultdict(list)
    for row in rows:
        if None not in (row[value], row[error]):
            measured[row["panelist"]].append(Measurement(row[value], row[error] ** 2))
    return {person: pooled(own) for person, own in measured.items()}


def _alert(scale_use: tuple[float, float] | None, noise: tuple[float, float] | None) -> str | None:
    sentences = []
    if noise:
        sentences.append(
            f"{ALERT_OPENINGS['noise']} {noise[1] / noise[0]:.1f} times as much as they used to."
        )
    if scale_use:
        sentences.append(
            f"{ALERT_OPENINGS['scale_use']} than they used to: scale use has fallen from "
            f"{scale_use[0]:.2f} to {scale_use[1]:.2f}."
        )
    return " ".join(sentences) or None
