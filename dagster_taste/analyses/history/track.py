"""Following one measure of one panelist from study to study. Higher is worse."""

from dataclasses import dataclass, field
from itertools import accumulate
from math import nan, sqrt
from typing import NamedTuple

ALERT_Z = 2.75
# A change is looked for over at most this many latest studies, against this many before them.
_LONGEST_CHANGE = 5
LONGEST_PAST = 12


class Measurement(NamedTuple):
    value: float
    variance: float


def pooled(measured: list[Measurement]) -> Measurement:
    total = precision = 0.0
    for value, variance in measured:
        total += value / variance
        precision += 1 / variance
    return Measurement(total / precision, 1 / precision)


@dataclass
class Track:
    """A running estimate that lets people drift, and an episode of being worse than before."""

    running: Measurement
    drift: float
    """The variance that each further study adds."""
    smallest_change: float
    usual: list[Measurement] = field(default_factory=list)
    episode: list[Measurement] = field(default_factory=list)
    _since_recovery: int = 0

    @property
    def past(self) -> Measurement:
        return pooled(self.usual[-LONGEST_PAST:])

    def limit(self, variance: float) -> float:
        """Past which one measurement of this variance would alert by itself; NaN with no past."""
        if not self.usual:
            return nan
        past = self.past
        return past.value + max(ALERT_Z * sqrt(variance + past.variance), self.smallest_change)

    def add(self, measurement: Measurement) -> None:
        if not self.episode:
            self.usual.append(measurement)
            self._since_recovery += 1
            if length := self._change():
                self.usual, self.episode = self.usual[:-length], self.usual[-length:]
                self.running = pooled(self.episode)
                return
        elif self._recovered(measurement):
            self.running, self.episode, self._since_recovery = self.past, [], 0
            self.usual.append(measurement)
        else:
            self.episode.append(measurement)
        drifted = Measurement(self.running.value, self.running.variance + self.drift)
        self.running = pooled([drifted, measurement])

    def _change(self) -> int:
        """How many of the latest studies are clearly worse than the earlier ones, if any."""
        # Running totals from the latest backwards: this is done for every person in every study.
        latest_first = self.usual[: -_LONGEST_CHANGE - LONGEST_PAST - 1 : -1]
        weights = [0.0, *accumulate(1 / variance for _, variance in latest_first)]
        totals = [0.0, *accumulate(value / variance for value, variance in latest_first)]
        best = (ALERT_Z, 0)
        for length in range(1, min(_LONGEST_CHANGE, self._since_recovery, len(self.usual) - 1) + 1):
            end = min(length + LONGEST_PAST, len(latest_first))
            earlier = weights[end] - weights[length]
            before = (totals[end] - totals[length]) / earlier
            change = totals[length] / weights[length] - before
            # The latest study must itself show it, or the trouble is already over.
            if change > self.smallest_change and latest_first[0].value - before > change / 2:
                best = max(best, (change / sqrt(1 / earlier + 1 / weights[length]), length))
        return best[1]

    def _recovered(self, measurement: Measurement) -> bool:
        """Nearer the old level than the new one, in a study sharp enough to tell them apart."""
        past, worse = self.past.value, pooled(self.episode).value
        sd = sqrt(measurement.variance + self.past.variance)
        return (
            measurement.value - past < min((worse - past) / 2, 2 * sd)
            and worse - measurement.value > 1.5 * sd
        )
