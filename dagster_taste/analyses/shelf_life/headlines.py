"""How long each product keeps, in a sentence."""

import math
from collections.abc import Iterator
from typing import Any

from dagster_taste.analyses.contract import Verdicts
from dagster_taste.report.cells import in_order
from dagster_taste.report.page import Evidence, Headline, Tables
from .tables import SHELF_LIFE


def headlines(tables: Tables) -> Iterator[Headline]:
    lives = in_order(tables[SHELF_LIFE.name], "product")
    rows = lives.sort("estimate", nulls_last=True, maintain_order=True).to_dicts()
    lines = [
        Evidence.of(f"{row['product']} {_keeps(row)}", attribute=row["attribute"]) for row in rows
    ]
    yield Headline(
        "How long does it keep?", lines[0], "plain", lines[1:], (), "Shelf life", SHELF_LIFE.name
    )


def whole(time: float, unit: str) -> float:
    """Rounded down, to the safe side. A few weeks or months keep their tenths."""
    step = 1 if unit.lower().startswith("day") or time >= 10 else 10
    return math.floor(time * step + 1e-9) / step


def _keeps(row: dict[str, Any]) -> str:
    unit = row["unit"]

    def age(name: str) -> str:
        time, noun = whole(row[name], unit), unit.lower().removesuffix("s")
        if noun in ("hour", "day", "week", "month", "year"):
            return f"{time:g} {noun}{'' if time == 1 else 's'}"
        return f"{time:g} ({unit})"

    if row["estimate"] is not None and row["estimate"] == row["first_time"]:
        return f"is beyond the margin on {row['attribute']} from the start."
    if row["reasons"] and row["estimate"] is not None:
        return (
            f"keeps about {age('estimate')} at most, when {row['attribute']} passes the margin. "
            f"{row['reasons']}"
        )
    if row["reasons"]:
        known = row["lo"] > row["first_time"]
        return (
            f"is not known to keep beyond {age('lo')}. " if known else "has no known shelf life. "
        ) + row["reasons"]
    since = f" Changes count from an age of {age('first_time')}." if row["first_time"] > 0 else ""
    if row["estimate"] is not None:
        latest = age("hi") if row["hi"] is not None else f"over {age('last_time')}"
        return (
            f"keeps about {age('estimate')}, until {row['attribute']} passes the margin "
            f"(95% interval: {whole(row['lo'], unit):g} to {latest}).{since}"
        )
    if row["lo"] is None:
        return f"keeps {age('last_time')} at least, the oldest that was tasted.{since}"
    return f"keeps {age('lo')} at least, and probably over {age('last_time')}.{since}"


SHELF_LIVES = Verdicts(
    "shelf life",
    SHELF_LIFE,
    subject="product",
    verdict="""CASE
        WHEN estimate IS NOT NULL THEN format('ends at {} {}', unit, floor(estimate)::BIGINT)
        WHEN reasons IS NOT NULL THEN 'not known'
        WHEN lo IS NOT NULL THEN format('may end from {} {}', unit, floor(lo)::BIGINT)
        ELSE format('keeps to {} {}', unit, floor(last_time)::BIGINT) END""",
)
