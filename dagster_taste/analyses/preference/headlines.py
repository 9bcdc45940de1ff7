"""What a preference trial's report opens with: the ranking, and each pair."""

import polars as pl

from dagster_taste.report.cells import chance
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.report.trials import Row, pair_headlines, with_interval
from dagster_taste.report.verdicts import higher_first, with_borderline
from dagster_taste.report.winner import winner

MEASURE = Measure(
    "preference_share",
    "Share choosing the first named",
    ".0%",
    neutral=0.5,
    directed=True,
    higher=("Chosen more", "By this share of those who choose"),
)


def _share(row: Row) -> str:
    share = (
        f"an estimated {row['estimate']:.0%} choose {row['product_a']}{with_interval(row, '.0%')}"
    )
    if row["undecided"]:
        return (
            f"Of those with a preference, {share}; {row['undecided']:.0%} of the answers had none"
        )
    return share[0].upper() + share[1:]


_PAIRS = pair_headlines(_share, lambda row: f"{row['product_a']} is preferred")


def headlines(tables: Tables) -> list[Headline]:
    counts = tables["preference_counts"].select(
        "product_a",
        "product_b",
        undecided=pl.col("no_preference")
        / pl.sum_horizontal("chose_a", "chose_b", "no_preference"),
    )
    pairs = tables["product_differences"].join(
        counts, on=["product_a", "product_b"], how="left", maintain_order="left"
    )
    pairs = with_borderline(higher_first(pairs, MEASURE), MEASURE)
    pairs = pairs.sort("estimate", descending=True, nulls_last=True, maintain_order=True)
    each_pair = _PAIRS({"product_differences": pairs})
    worths = tables["preference_worths"].sort("worth", descending=True, maintain_order=True)
    if len(worths) < 3:
        return each_pair
    headline = winner(worths["product"].to_list(), pairs, "is preferred to every other product")
    lines = [
        f"{place}. {product}, with a chance of {chance(p)} of being the best."
        for place, (product, p) in enumerate(worths.select("product", "p_best").rows(), 1)
    ]
    ranking = Headline(
        "Which product wins?",
        headline,
        "plain",
        clipped(lines, 8),
        (),
        "Ranking",
        "preference_worths",
    )
    return [ranking, *each_pair]
