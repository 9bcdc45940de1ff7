"""What a consumer test's report opens with: which product wins, and what to change."""

import re

import polars as pl

from dagster_taste.report.answers import clipped
from dagster_taste.report.cells import chance
from dagster_taste.report.page import Answer, Measure, Tables
from dagster_taste.report.scored import score_answer
from dagster_taste.study import listed

SHARE_DIFFERENCE = Measure(
    "share_difference",
    "First less second (share who tick it)",
    ".0%",
    neutral=0,
    directed=True,
    higher=("Ticked more", "By (share of people)"),
)
# By custom, a complaint is worth acting on when a fifth of people make it.
ENOUGH_PEOPLE = 0.2
_JAR = re.compile(r"(?i)^jar[\W_]+(?=[^\W\d])|[\W_]+jar\W*$")


def answers(tables: Tables) -> list[Answer]:
    overall = tables["questions"].filter(type="overall liking")["attribute"]
    means = (
        tables["product_means"]
        .filter(pl.col("attribute").is_in(overall.to_list()))
        .drop_nulls("estimate")
    )
    means = means.sort("estimate", "product", descending=[True, False])
    several = "liking" in tables["questions"]["type"]
    if len(means):
        first = [
            _winner(means, tables["product_differences"].filter(attribute=overall[0]), several)
        ]
    else:
        first = [score_answer(pairs)] if len(pairs := tables["product_differences"]) else []
    return [*first, *_changes(tables, means["product"].to_list())]


def _winner(means: pl.DataFrame, differences: pl.DataFrame, several: bool) -> Answer:
    best = means.row(0, named=True)
    close = differences.filter(pl.col("verdict") != "different")
    rivals = {
        b if a == best["product"] else a
        for a, b in close.select("product_a", "product_b").rows()
        if best["product"] in (a, b)
    }
    headline = f"{best['product']} is liked best."
    if rivals:
        order = [product for product in means["product"] if product in rivals]
        headline = (
            f"No clear winner: {best['product']} leads, but {listed(order)} may be liked as much."
        )
    lines = [
        f"{row['product']}: mean {row['estimate']:.1f}; {row['top_two']:.0%} gave one of the top "
        f"two answers; {chance(row['p_best'])} chance of being the best liked."
        for row in means.to_dicts()
    ]
    question = "Which product wins?"
    notes = [f"This goes by the question “{best['attribute']}”."] * several
    return Answer(
        question, headline, "plain", clipped(lines, 6), notes, "Products", "product_differences"
    )


def _changes(tables: Tables, ranked: list[str]) -> list[Answer]:
    penalties, terms = tables["jar_penalties"], tables["cata_tests"]
    share, drop = pl.col("share"), pl.col("mean_drop")
    costly = penalties.filter(share >= ENOUGH_PEOPLE, (pl.col("lo") > 0) | drop.is_null())
    costly = costly.sort(share * drop.fill_null(1), descending=True, maintain_order=True)
    lines = []
    for product in ranked or sorted(set(penalties["product"])):
        said = [
            f"{row['direction']} {_JAR.sub('', row['attribute'])} "
            f"({row['share']:.0%} say so"
            + (")" if row["mean_drop"] is None else f", and like it {row['mean_drop']:.1f} less)")
            for row in costly.filter(product=product).head(3).to_dicts()
        ]
        divided = bool(costly.filter(product=product).head(3)["attribute"].is_duplicated().any())
        if len(penalties):
            lines.append(
                f"{product} has {listed(said)}." + " People are divided on that." * divided
                if said
                else f"{product} has no complaint that is both common and costly."
            )
    common = terms.filter(share >= 0.05).sort(
        pl.col("lift").abs(), descending=True, nulls_last=True
    )
    notes = [
        f"Liking is {way} where people tick "
        + listed(
            f"{term} ({lift:+.1f})" for term, lift in own.head(4).select("attribute", "lift").rows()
        )
        + "."
        for way, own in (
            ("higher", common.filter(pl.col("lift_lo") > 0)),
            ("lower", common.filter(pl.col("lift_hi") < 0)),
        )
        if len(own)
    ]
    if not (said_all := [*lines, *notes]):
        return []
    rest = clipped(lines[1:], 5), notes[not lines :]
    return [
        Answer("What should change?", said_all[0], "plain", *rest, "To change", "jar_penalties")
    ]
