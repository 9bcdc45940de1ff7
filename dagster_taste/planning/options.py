"""What the kinds' `design`, `power` and `simulate` commands share."""

import math
from collections.abc import Callable
from typing import Any

import click

from dagster_taste.errors import UsageError
from dagster_taste.planning.simulated import numbered
from dagster_taste.reading.limits import MAX_SCORES

NAMES = "A number, or names separated by commas."
COUNT, SD = click.IntRange(1), click.FloatRange(0, 1000)
POSITIVE, SHARE = click.FloatRange(0.001, 1000), click.FloatRange(0.01, 0.99)
_MOST_ROWS = 200_000


def size_options(panelists: int, replicates: int) -> Callable[[Any], Any]:
    """--panelists and --replicates, with these defaults."""
    people = click.option("--panelists", type=click.IntRange(3, 100_000), default=panelists)
    each = click.option(
        "--replicates",
        "--answers",
        type=click.IntRange(1, 1000),
        default=replicates,
        help="Per person.",
    )
    return lambda command: people(each(command))


def labels(given: str, prefix: str, option: str, least: int, most: int = 5000) -> list[str]:
    """The names that an option lists, or as many as it says."""
    if given.isdecimal():
        names = numbered(prefix, min(int(given), most + 1))
    else:
        names = [name.strip() for name in given.split(",") if name.strip()]
    if not least <= len({name.casefold() for name in names}) == len(names) <= most:
        raise UsageError(f"{option} takes from {least} to {most} names, each given once.")
    return names


def refuse_large_plan(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise UsageError(f"A plan can hold at most {_MOST_ROWS:,} rows.")


def refuse_large_study(*sizes: int) -> None:
    if math.prod(sizes) > MAX_SCORES:
        raise UsageError(f"A study can hold at most {MAX_SCORES:,} scores or answers.")


def print_size_needed(
    noun: str, chance: Callable[[int], float], target: float, least: int, most: int
) -> None:
    def with_progress(size: int) -> float:
        click.echo(".", nl=False, err=True)
        return chance(size)

    click.echo(f"  For {target:.0%}", nl=False)
    needed = smallest(with_progress, target, least, most)
    click.echo(f": about {needed} {noun}" if needed else f": not even {most} {noun} would do")


def smallest(power: Callable[[int], float], wanted: float, least: int, most: int) -> int | None:
    """By bisection, for a power that grows with size. None if `most` falls short."""
    low, high = least - 1, least
    while power(high) < wanted:
        if high >= most:
            return None
        low, high = high, min(2 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if power(middle) >= wanted else (middle, high)
    return high
