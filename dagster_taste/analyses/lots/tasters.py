"""Whether those who judged a lot were qualified on that day, and what it is without the others."""

from collections.abc import Callable, Iterator

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Published, Tables
from dagster_taste.study import Results, Study, listed
from dagster_taste.tables.history import STANDING_HISTORY
from .tables import LOT_DECISIONS


def unqualified(tables: Tables) -> dict[str, str]:
    """Those who tasted, and why they were not qualified. A panel that tests nobody has none."""
    standing = in_order(tables[STANDING_HISTORY.name], "panelist")
    if not standing["panel_tested"].any():
        return {}
    state = pl.col("qualification").fill_null("never tested")
    rows = standing.select("panelist", state).filter(state != "qualified")
    return dict(rows.rows())


def tasters_headlines(
    published: Published, decide: Callable[[Study], Results], rows: str = "scores"
) -> Iterator[Headline]:
    """`decide` is the analysis that gave the decisions, and `rows` the table that it read."""
    tables = published.tables
    scores = tables[rows].with_columns(pl.col("^attribute$").cast(pl.String))
    tasted = set(scores.filter(pl.col("excluded").is_null())["panelist"])
    if not (people := {who: why for who, why in unqualified(tables).items() if who in tasted}):
        return
    theirs = pl.when(pl.col("panelist").is_in(list(people))).then(pl.lit("not qualified"))
    others = Study(
        published.study,
        None,
        published.settings,
        scores.with_columns(pl.col("excluded").fill_null(theirs)),
    )
    without = (
        decide(others).tables[LOT_DECISIONS.name] if len(others.included) else LOT_DECISIONS.frame()
    )
    again = dict(without.select("product", "decision").rows())
    decisions = in_order(tables[LOT_DECISIONS.name], "product").select("product", "decision").rows()
    lines = [
        f"Without them, {lot} is {again.get(lot, 'retest')} instead of {decision}."
        for lot, decision in decisions
        if again.get(lot, "retest") != decision
    ]
    names = listed((f"{who} ({why})" for who, why in people.items()), 12)
    which = "The decision" if len(decisions) == 1 else "Every decision"
    holds = "" if lines else f" {which} holds without them."
    text = f"Not all: {names} also judged.{holds}"
    yield Headline(
        "Were the tasters qualified?",
        text,
        "bad" if lines else "caution",
        clipped(lines, 12),
        topic="Lots",
    )
