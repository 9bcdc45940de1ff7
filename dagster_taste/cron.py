"""Checking a cron expression, for commands that do not import Dagster."""

import re

_SHORTHANDS = ("@hourly", "@daily", "@weekly", "@monthly")
_FIELDS = (
    ("minute", range(60), ""),
    ("hour", range(24), ""),
    ("day", range(1, 32), "l"),
    ("month", range(1, 13), "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("weekday", range(8), "sun mon tue wed thu fri sat"),
)
_TERM = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/[1-9]\d*|#[1-5])?", re.ASCII)


def checked_cron(cron: str) -> str:
    if cron in _SHORTHANDS:
        return cron
    fields = cron.lower().split()
    if len(fields) != len(_FIELDS):
        raise ValueError(
            f"'{cron}' needs a minute, an hour, a day, a month and a weekday, as in '0 2 * * *'"
        )
    for field, (name, numbers, words) in zip(fields, _FIELDS, strict=True):
        for term in field.split(","):
            match = _TERM.fullmatch(term)
            if not match or not all(
                int(end) in numbers if end.isdigit() else end in words.split()
                for end in filter(None, match.groups())
            ):
                raise ValueError(
                    f"'{term}' is no {name} in '{cron}'; use {numbers[0]} to {numbers[-1]}, or *"
                )
    return " ".join(fields)
