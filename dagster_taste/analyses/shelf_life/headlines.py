"""How long each product keeps, in a sentence."""

from collections.abc import Iterator
from typing import Any

from dagster_taste.analyses.contract import Verdicts
from dagster_taste.report.cells import in_order
from dagster_taste.report.page import Headline, Tables
from dagster_taste.study import counted
from .tables import SHELF_LIFE


def headlines(tables: Tables) -> Iterator[Headline]:
    lives = in_order(tables[SHELF_LIFE.name], "product")
    rows = lives.sort("estimate", nulls_last=True, maintain_order=True).to_dicts()
    ended = lives["estimate"].count()
    text = f"{ended} of {counted(len(rows), 'product')} changed by more than the margin."
    if lacking := lives["reasons"].count():
        text += f" For {lacking}, evidence is lacking."
    lines = [f"{row['product']} {_keeps(row)}" for row in rows]
    if len(rows) == 1:
        text, lines = lines[0], []
    yield Headline(
        "How long does it keep?", text, "plain", lines, (), "Shelf life", SHELF_LIFE.name
    )


def _keeps(row: dict[str, Any]) -> str:
    def at(name: str) -> str:
        return f"{row['unit']} {float(f'{row[name]:.3g}'):g}"

    if row["estimate"] is not None and row["estimate"] == row["first_time"]:
        return f"is beyond the margin on {row['attribute']} from the start."
    if row["reasons"] and row["estimate"] is not None:
        return (
            f"passes the margin on {row['attribute']} by about {at('estimate')}, and may not keep "
            f"that long. {row['reasons']}"
        )
    if row["reasons"]:
        known = row["lo"] > row["first_time"]
        return (
            f"is not known to keep beyond {at('lo')}. " if known else "has no known shelf life. "
        ) + row["reasons"]
    since = f" Changes count from {at('first_time')}." if row["first_time"] > 0 else ""
    if row["estimate"] is not None:
        latest = at("hi") if row["hi"] is not None else f"after {at('last_time')}"
        return (
            f"keeps until about {at('estimate')}, when {row['attribute']} passes the margin "
            f"(95% interval: {at('lo')} to {latest}).{since}"
        )
    if row["lo"] is None:
        return f"keeps to {at('last_time')} at least, the oldest that was tasted.{since}"
    return (
        f"is not shown to pass the margin by {at('last_time')}, but could do so from "
        f"{at('lo')}.{since}"
    )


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
