"""How long a study's samplers may take, and what is said while they run."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from dagster_taste.errors import FitError

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOGS = 15


@dataclass
class _Budget:
    minutes: float
    used_seconds: float = 0


_CURRENT: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def time_limit(minutes: float) -> Iterator[None]:
    """For all the sampling within it. Compiling a model does not count."""
    token = _CURRENT.set(_Budget(minutes))
    try:
        yield
    finally:
        _CURRENT.reset(token)


class Stopwatch:
    """Follows one run of the sampler."""

    def __init__(self) -> None:
        self._began = self._seen = self._logged = time.monotonic()

    def note(self, done: float) -> None:
        """Given the share of the iterations that are done. Raises past the limit."""
        now, budget = time.monotonic(), _CURRENT.get()
        left = (now - self._began) * (1 - done) / done if done else None
        state = f"{done:.0%} done" + (f", with about {_duration(left)} to go" if left else "")
        if budget:
            budget.used_seconds += now - self._seen
            if budget.used_seconds > 60 * budget.minutes:
                raise FitError(
                    f"The fit was stopped at its limit of {_duration(60 * budget.minutes)}. The "
                    f"sampler was {state}. Look at the study's warnings, since a poor design is "
                    "slow to fit, or raise `fit_minutes` in lab.toml."
                )
        self._seen = now
        if now - self._logged >= _SECONDS_BETWEEN_LOGS:
            self._logged = now
            log.info("The sampler is %s", state)


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
