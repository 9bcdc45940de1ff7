"""Following one measure of one panelist from study to study. Higher is worse."""

from dataclasses import dataclass, field
from itertools import accumulate
from math import nan, sqrt
from typing import NamedTuple

ALERT_Z = 2.75
# A change is looked for over at most this many latest studies, against this many before them.
_LONGEST_CHANGE = 5
_LONGEST_PAST = 12


class Reading(NamedTuple):
    value: float
    variance: float


def pooled(readings: list[Reading]) -> Reading:
    total = precision = 0.0
    for value, variance in readings:
        total += value / variance
        precision += 1 / variance
    return Reading(total / precision, 1 / precision)


@dataclass
class Track:
    """A running estimate that lets people drift, and an episode of being worse than before."""

    running: Reading
    drift: float
    """The variance that each further study adds."""
    smallest_change: float
    usual: list[Reading] = field(default_factory=list)
    episode: list[Reading] = field(default_factory=list)
    _since_recovery: int = 0

    @property
    def past(self) -> Reading:
        return pooled(self.usual[-_LONGEST_PAST:])

    def limit(self, variance: float) -> float:
        """Past which one reading of this variance would alert by itself; NaN with no past."""
        if not self.usual:
            return nan
        past = self.past
        return past.value + max(ALERT_Z * sqrt(variance + past.variance), self.smallest_change)

    def add(self, reading: Reading) -> None:
        if not self.episode:
            self.usual.append(reading)
            self._since_recovery += 1
            if length := self._change():
                self.usual, self.episode = self.usual[:-length], self.usual[-length:]
                self.running = pooled(self.episode)
                return
        elif self._recovered(reading):
            self.running, self.episode, self._since_recovery = self.past, [], 0
            self.usual.append(reading)
        else:
            self.episode.append(reading)
        drifted = Reading(self.running.value, self.running.variance + self.drift)
        self.running = pooled([drifted, reading])

    def _change(self) -> int:
        """How many of the latest readings are clearly worse than the earlier ones, if any."""
        # Running totals from the latest backwards: this is done for every person in every study.
        latest_first = self.usual[: -_LONGEST_CHANGE - _LONGEST_PAST - 1 : -1]
        weights = [0.0, *accumulate(1 / variance for _, variance in latest_first)]
        totals = [0.0, *accumulate(value / variance for value, variance in latest_first)]
        best = (ALERT_Z, 0)
        for length in range(1, min(_LONGEST_CHANGE, self._since_recovery, len(self.usual) - 1) + 1):
            end = min(length + _LONGEST_PAST, len(latest_first))
            earlier = weights[end] - weights[length]
            before = (totals[end] - totals[length]) / earlier
            change = totals[length] / weights[length] - before
            # The latest study must itself show it, or the trouble is already over.
            if change > self.smallest_change and latest_first[0].value - before > change / 2:
                best = max(best, (change / sqrt(1 / earlier + 1 / weights[length]), length))
        return best[1]

    def _recovered(self, reading: Reading) -> bool:
        """Nearer the old level than the new one, in a study sharp enough to tell them apart."""
        past, worse = self.past.value, pooled(self.episode).value
        sd = sqrt(reading.variance + self.past.variance)
        return (
            reading.value - past < min((worse - past) / 2, 2 * sd)
            and worse - reading.value > 1.5 * sd
        )
