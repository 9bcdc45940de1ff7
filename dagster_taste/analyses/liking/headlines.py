"""What a consumer test's report opens with: which product wins, and what to change."""

import re

import polars as pl

from dagster_taste.report.cells import chance
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Measure, Tables
from dagster_taste.report.scored import score_headline
from dagster_taste.report.verdicts import higher_first
from dagster_taste.report.winner import winner
from dagster_taste.study import listed
from .questions import is_general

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
# With fewer, even no complaint at all is likely enough from a product of which a fifth would.
_FEWEST_ANSWERS = 14
_JAR = re.compile(r"(?i)^jar[\W_]+(?=[^\W\d])|[\W_]+jar\W*$")


def headlines(tables: Tables) -> list[Headline]:
    question = tables["questions"].filter(type="overall liking")
    overall = question["attribute"]
    means = (
        tables["product_means"]
        .filter(pl.col("attribute").is_in(overall.to_list()))
        .drop_nulls("estimate")
    )
    means = means.sort("estimate", "product", descending=[True, False])
    if len(means):
        named = "liking" in tables["questions"]["type"] or not is_general(overall[0])
        pairs = tables["product_differences"].filter(attribute=overall[0])
        first = [_winner(means, pairs, top_answers(question), named)]
    else:
        first = [score_headline(pairs)] if len(pairs := tables["product_differences"]) else []
    return [*first, *_changes(tables, means["product"].to_list())]


def top_answers(question: pl.DataFrame) -> str:
    """What `top_two` counts, for one row of `questions`."""
    top, high = question.select("top_from", "high").row(0)
    return "one of the top two answers" if top is None or top == high - 1 else f"{top:.3g} or more"


def _winner(means: pl.DataFrame, differences: pl.DataFrame, top: str, named: bool) -> Headline:
    best = means.row(0, named=True)
    headline = winner(means["product"].to_list(), differences, "is liked best")
    lines = [
        f"{row['product']}: mean {row['estimate']:.1f}; "
        + ("" if row["top_two"] is None else f"{row['top_two']:.0%} gave {top}; ")
        + f"{chance(row['p_best'])} chance of being the best liked."
        for row in means.to_dicts()
    ]
    question = "Which product wins?"
    notes = [f"This goes by the question “{best['attribute']}”."] if named else []
    return Headline(
        question, headline, "plain", clipped(lines, 6), notes, "Products", "product_differences"
    )


def _complaints(tables: Tables, product: str) -> str:
    share, drop = pl.col("share"), pl.col("mean_drop")
    costly = (pl.col("lo") > 0).fill_null(False)
    common = (
        tables["jar_penalties"]
        .filter(share >= ENOUGH_PEOPLE, product=product)
        .with_columns(costly=costly)
        # A complaint that most people make may leave too few others to show its cost.
        .sort(
            share > 0.5,
            costly,
            share * drop.fill_null(0),
            share,
            descending=True,
            maintain_order=True,
        )
    )
    said = [_complaint(own) for own in common.partition_by("attribute")[:3]]
    answers = dict(tables["product_means"].filter(product=product).select("attribute", "n").rows())
    enough = max(_FEWEST_ANSWERS, max(answers.values()) / 2)
    jars = tables["questions"].filter(type="jar")["attribute"]
    open_ = listed(_JAR.sub("", name) for name in jars if answers.get(name, 0) < enough)
    if not said:
        if open_:
            return f"{product} cannot be cleared of complaints: too few people answered on {open_}."
        return f"{product} has no complaint that a fifth of people make."
    return f"{product} has {listed(said)}." + (f" Too few answered on {open_}." if open_ else "")


def _complaint(sides: pl.DataFrame) -> str:
    """From the one or two rows of `jar_penalties` on one question."""
    first, *other = sides.to_dicts()
    name = _JAR.sub("", first["attribute"])
    if other:
        shares = ", and ".join(f"{r['share']:.0%} say {r['direction']}" for r in (first, *other))
        return f"people divided on {name} ({shares})"
    cost = (
        f", and like it {first['mean_drop']:.1f} less"
        if first["costly"]
        else "; its cost is unclear"
    )
    return f"{first['direction']} {name} ({first['share']:.0%} say so{cost})"


def _trailing(tables: Tables, product: str, best: str, terms: pl.DataFrame) -> str:
    """Where it is clearly behind the best liked product, on terms that go with liking."""
    pairs = higher_first(
        tables["product_differences"].filter(verdict="different"), SHARE_DIFFERENCE
    )
    lifts = pl.col("lift") > 0
    ahead, behind = (
        pl.when(lifts).then(pl.lit(a)).otherwise(pl.lit(b))
        for a, b in ((best, product), (product, best))
    )
    gaps = pairs.join(terms, on="attribute").filter(
        ahead == pl.col("product_a"), behind == pl.col("product_b")
    )
    gaps = gaps.sort(pl.col("estimate") * pl.col("lift").abs(), "attribute", descending=True)
    said = [
        f"{'less' if lift > 0 else 'more'} often called {term} (by {100 * gap:.0f} points)"
        for term, lift, gap in gaps.select("attribute", "lift", "estimate").head(3).rows()
    ]
    if not said:
        return f"{product} is not shown to trail {best} on any term that goes with liking."
    return f"Against {best}, {product} is {listed(said)}."


def _changes(tables: Tables, ranked: list[str]) -> list[Headline]:
    terms, share, lines = tables["cata_tests"], pl.col("share"), []
    if "jar" in tables["questions"]["type"]:
        products = ranked or sorted(set(tables["jar_penalties"]["product"]))
        lines = [_complaints(tables, product) for product in products]
    common = terms.filter(share >= 0.05).sort(
        pl.col("lift").abs(), descending=True, nulls_last=True
    )
    telling = common.filter((pl.col("lift_lo") > 0) | (pl.col("lift_hi") < 0))
    if len(telling):
        lines += [_trailing(tables, product, ranked[0], telling) for product in ranked[:0:-1]]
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
    rest = clipped(lines[1:], 10), notes if lines else notes[1:]
    return [
        Headline("What should change?", said_all[0], "plain", *rest, "To change", "jar_penalties")
    ]
