"""What a same/different trial's report opens with: the likeliest grouping, and each pair."""

from typing import Any

from dagster_taste.report.cells import chance
from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.report.trials import pair_headlines
from dagster_taste.study import listed

MEASURE = Measure("p_different", "Probability that they differ", ".1%", neutral=0.5)


def headlines(tables: Tables) -> list[Headline]:
    each_pair = pair_headlines(_evidence)(tables)
    groupings = tables["same_different_hypotheses"].sort("probability", descending=True)
    if len(tables["product_differences"]) < 2 or groupings.is_empty():
        return each_pair
    grouping, p = groupings.select("hypothesis", "probability").row(0)
    headline = f"The likeliest grouping, with a chance of {chance(p)}: {in_words(grouping)}."
    return [Headline("Which taste alike?", headline, topic="Grouping"), *each_pair]


def in_words(hypothesis: str) -> str:
    """`A = B | C` as A and B alike; C apart."""
    groups = [group.split(" = ") for group in hypothesis.split(" | ")]
    alike = [f"{listed(group, len(group))} alike" for group in groups if len(group) > 1]
    lone = [group[0] for group in groups if len(group) == 1]
    return (
        "; ".join([*alike, f"{listed(lone, len(lone))} apart"] if lone else alike)
        if alike
        else "all differ"
    )


def _evidence(row: dict[str, Any]) -> str:
    short = (
        ", and it takes 95% to call them different"
        if row["estimate"] > 0.5
        else ", and it takes 5% or less to call them similar"
    )
    sentence = f"The probability that they differ is {row['estimate']:.1%}"
    return sentence + short if row["verdict"] == "inconclusive" else sentence
