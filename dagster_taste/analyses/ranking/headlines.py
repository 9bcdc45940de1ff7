"""What a ranking's report opens with: the order on each criterion."""

import re

import polars as pl

from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.report.winner import rivals_of
from dagster_taste.study import listed

MEASURE = Measure(
    "preference_share",
    "Share who rank the first named higher",
    ".0%",
    neutral=0.5,
    directed=True,
    higher=("Ranked higher", "By this share of people"),
)
_LIKED = re.compile(
    r"(?i)overall|lik|prefer|best|favou?r|accept|^(taste|flavou?r|texture|appearance|aroma)$"
)


def headlines(tables: Tables) -> list[Headline]:
    criteria = tables["preference_worths"].sort("worth", descending=True, maintain_order=True)
    names = criteria_of(tables)
    orders = {name: criteria.filter(attribute=name)["product"].to_list() for name in names}
    pairs = {name: tables["product_differences"].filter(attribute=name) for name in names}
    # Where the true order is known, people were not asked what they like.
    graded = len(tables["panelist_performance"])
    liked = [] if graded else [name for name in names if _LIKED.search(name)]
    winner = orders[names[0]][0]
    leads = [
        _lead(orders[name], pairs[name], "" if name == "Rank" else f" on {name}", name in liked)
        for name in names
    ]
    order = f"In order, from first to last: {listed(orders[names[0]], 12)}."
    found = [
        Headline(
            "Which product wins?" if names[0] in liked else "How are they ranked?",
            leads[0],
            "plain",
            [order, *clipped(leads[1:], 8)],
            (),
            "Products",
            "product_differences",
        )
    ]
    if behind := [
        f"On {name}, {listed(ahead)} {'is' if len(ahead) == 1 else 'are'} ranked above it."
        for name in names[1:]
        # To be last on bitterness may be why it wins.
        if name in liked and (ahead := _above(winner, pairs[name]))
    ]:
        headline = f"{winner} is behind on {len(behind)} of the other criteria."
        found.append(
            Headline("What should change?", headline, "plain", clipped(behind, 8), (), "To change")
        )
    return found


def criteria_of(tables: Tables) -> list[str]:
    """The one that decides comes first."""
    names = tables["ranking_tests"]["attribute"].to_list()
    names.sort(
        key=lambda name: (not _LIKED.search(name), not re.search("(?i)overall|lik|prefer", name))
    )
    return names


def _lead(order: list[str], pairs: pl.DataFrame, on: str, liked: bool) -> str:
    if not (rivals := rivals_of(order, pairs)):
        return f"{order[0]} is ranked first{on}."
    if "different" not in pairs["verdict"]:
        return f"No product is shown to rank above another{on}."
    opening = "No clear winner" if liked else "No product is clearly first"
    return f"{opening}{on}: {order[0]} leads, but {listed(rivals)} may rank as high."


def _above(product: str, pairs: pl.DataFrame) -> list[str]:
    rows = (
        pairs.filter(verdict="different")
        .select("product_a", "product_b", pl.col("estimate") > 0.5)
        .rows()
    )
    return [a if first else b for a, b, first in rows if (b if first else a) == product]
