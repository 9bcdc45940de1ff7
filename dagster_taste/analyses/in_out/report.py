"""The section of an in/out test's report."""

import polars as pl

from dagster_taste.analyses.lots.tables import LOT_DECISIONS, LOT_TONES
from dagster_taste.analyses.lots.tasters import tasters_headlines
from dagster_taste.report.cells import by_gravity, in_order
from dagster_taste.report.listings import listing, toned
from dagster_taste.report.page import Published, Report, Section, Strip, Strips
from .decisions import analyse
from .settings import InOutSettings
from .tables import IN_OUT_VOTES

_METHOD = (
    "Each taster counts once, as out if at least half of their votes are. The share of out is "
    "tested against the limit by the exact binomial test, and against the blind control's by "
    "Fisher's. No lot's votes bear on another's decision."
)


def report(published: Published[InOutSettings]) -> Report:
    lots, limits = published.tables[LOT_DECISIONS.name], published.settings.limits
    decisions = listing(
        "Decisions",
        f"A lot is accepted when we are {limits.lot_probability:.0%} sure that under "
        f"{limits.out_share:.0%} of such tasters would call it out, and rejected when we are as "
        "sure that more would.",
        by_gravity(lots, "product", "decision", LOT_TONES),
        {"Lot": "product", "Decision": toned("decision", LOT_TONES), "Why": "reasons"},
    )
    votes = published.tables[IN_OUT_VOTES.name].join(lots, on="product", how="left")
    shares = Strips(
        "The share who called it out",
        "The dot is the share, on its 95% interval. The red stroke is the limit.",
        [
            Strip(
                row["product"],
                f"{row['out']} of {row['tasters']}",
                row["estimate"],
                row["lo"],
                row["hi"],
                limit=limits.out_share,
                tone=LOT_TONES.get(row["decision"], "plain"),
            )
            for row in in_order(votes.filter(pl.col("tasters") > 0), "product").to_dicts()
        ],
    )
    tasters = list(tasters_headlines(published, analyse, "judgements"))
    return Report([Section("The lots", [decisions, shares], ["Lots"])], _METHOD, headlines=tasters)
