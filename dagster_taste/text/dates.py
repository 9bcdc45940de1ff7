"""Dates in their usual spellings."""

import contextlib
import datetime
import re
from collections.abc import Iterable

_PLAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")


def readings(
    labels: Iterable[str], day_first: bool | None = None
) -> list[dict[str, datetime.date]]:
    """The labels' dates, read day first and month first. A reading that fails on more is out."""
    labels = list(labels)
    both = [
        {label: date for label in labels if (date := _date(label, order))}
        for order, is_day_first in ((_DAY_FIRST, True), (_MONTH_FIRST, False))
        if day_first in (None, is_day_first)
    ]
    return [dates for dates in both if len(dates) == max(map(len, both))]


def _date(label: str, order: tuple[str, ...]) -> datetime.date | None:
    parts = re.split(r"[-/.,\s]+", re.sub(r"[ T]00?:00(:00)?$", "", label))
    if len(parts) != 3:
        return None
    # Nobody writes the month first with dots.
    for spelling in (*_PLAIN, *(_DAY_FIRST if "." in label else order)):
        with contextlib.suppress(ValueError):
            return datetime.datetime.strptime(" ".join(parts), spelling).date()
    return None
