"""A ranking's entries as scores, each of which is a rank."""

import re
from dataclasses import replace

import polars as pl
from scipy.special import chdtrc

from dagster_taste.analyses.ranking.known_order import refuse_unfit_order
from dagster_taste.analyses.ranking.settings import RankingSettings
from dagster_taste.analyses.ranking.tables import RANKING
from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.directions import (
    best_ends,
    names_an_end,
    reverse_coded,
    reversed_questions,
)
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log
from dagster_taste.reading.scores import SCORED, tidy_scores
from dagster_taste.settings import ScoredSettings
from .best_worst import UNNAMED, as_ranks

_ORDINAL = r"^(\d+)(?:st|nd|rd|th|\.|º)$"


def claim(contents: Contents) -> Claim:
    """Certain where every answer is a place from 1 up, with or without ties."""
    block, sample = contents.fullest, contents.sample
    if "products" in contents.roles.given:
        return Claim.CERTAIN
    values = sample.with_columns(
        value=cells.number(pl.col("text").str.replace(_ORDINAL, "${1}"))
    ).drop_nulls("value")
    if values.is_empty():
        ranked = any(names.key(text) in ("rank", "ranking") for text in block.headers.values())
        return (
            Claim.CERTAIN
            if ranked and {"panelist", "product"} <= contents.offered and not sample["text"].count()
            else Claim.NONE
        )
    value = pl.col("value")
    places = pl.any_horizontal(
        (value == value.rank(ties)).all() for ties in ("min", "dense", "average")
    )
    once = (pl.col("product").n_unique() == pl.len()) & (pl.len() > 1)
    own = (
        values.unique()
        .group_by("attribute", "panelist")
        .agg(ranks=places & once, apart=value.n_unique() > 1, levels=value.n_unique(), n=pl.len())
    )
    people = own["ranks"]
    # Many products on a short scale use every number from 1 up, too.
    if own.select(((pl.col("n") >= 8) & (2 * pl.col("levels") <= pl.col("n"))).mean()).item() > 0.5:
        return Claim.NONE
    # On a scale of 1 and 2, or with all products alike, few answers can look like ranks by chance.
    if 2 * own["apart"].sum() < len(own) or (
        own["n"].le(2).all()
        and (len(own) < 12 or (not people.all() and people.sum() < 0.95 * len(own)))
    ):
        return Claim.NONE
    return Claim.CERTAIN if len(people) >= 5 and people.sum() >= 0.8 * len(people) else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    if "products" not in contents.roles.given:
        return replace(SCORED, tidy=_tidy)
    return RowFormat(
        required=("panelist", "products"),
        optional=("session", "replicate", "attribute", "best", "worst"),
        tidy=lambda entries, settings, log: _tidy(
            as_ranks(entries, settings.columns.products, log), settings, log
        ),
        noun="scores",
    )


def _tidy(entries: Entries, settings: RankingSettings, log: Log) -> pl.DataFrame:
    rows = entries.rows.with_columns(pl.col("score", *entries.others).str.replace(_ORDINAL, "${1}"))
    # Everybody gives the same values, which in any other study would mark a column as no answer.
    count = rows["product"].n_unique()
    ranks = [
        column.header
        for key, column in entries.others.items()
        if column.may_hold_answers and _holds_ranks(rows, key, count)
    ]
    others = {
        key: replace(column, name=UNNAMED) if column.name == "Score" else column
        for key, column in entries.others.items()
    }
    # No rank lies under 1, and a blank of 1 would put what was left out first.
    blank = settings.blank if (settings.blank or 0) > 1 else None
    own: dict[str, object] = {"scale": (1, max(count, 2)), "blank": blank}
    log.settled["blank"] = blank
    settings = settings.model_copy(update=own | {"attributes": [*settings.attributes, *ranks]})
    scores = tidy_scores(replace(entries, rows=rows, others=others), settings, log)
    criteria = scores["attribute"].unique().sort()
    backwards = reversed_questions(criteria, _first_is_high, entries, settings, log)
    scores = reverse_coded(scores, backwards, (pl.min("score") + pl.max("score")).over(RANKING))
    _refuse_favourites_only(scores, settings, log)
    if settings.order and len(scores):
        refuse_unfit_order(scores, settings, log)
    return scores


def _first_is_high(name: str, headers: list[str]) -> bool | None:
    if ends := set().union(*map(best_ends, headers)):
        return "high" in ends
    points = re.search(r"(?i)\b(points|ascending|increasing)\b", " ".join(headers))
    return True if points or any(map(names_an_end, headers)) else None


def _holds_ranks(rows: pl.DataFrame, key: str, products: int) -> bool:
    value = cells.number(pl.col(key))
    first = (value.min() <= (products + 1) / 2) & (value.n_unique() > 1)
    people = (
        rows.group_by("panelist")
        .agg(first=first.fill_null(False), some=value.count() > 1)
        .filter("some")
    )
    return 2 * people["first"].sum() > len(people) > 0


def _refuse_favourites_only(scores: pl.DataFrame, settings: ScoredSettings, log: Log) -> None:
    """In incomplete blocks each product is left out as often as another. Favourites are not."""
    count, size = scores["product"].n_unique(), pl.len().over(RANKING)
    if scores.is_empty() or "" in settings.missing:
        return
    partial = scores.with_columns(size=size, top=pl.max("score").over(RANKING)).filter(
        pl.col("size") < count
    )
    by_product = partial.group_by("product").agg(
        pl.len(), mean=(pl.col("score") - (pl.col("top") + 1) / 2).mean()
    )
    if 2 * len(partial) < len(scores) or len(by_product) < 3:
        return
    expected, share = len(partial) / count, partial.select(pl.mean("size")).item() / count
    chi2 = ((by_product["len"] - expected) ** 2).sum() / (expected * (1 - share))
    follows = by_product.select(pl.corr("len", "mean").fill_nan(0)).item() or 0
    if chdtrc(count - 1, chi2) < 0.01 and follows < -0.3:
        tasted = "If a product with an empty cell was tasted, and comes after the ranked ones"
        untasted = ("If it was not tasted", {"missing": [*settings.missing, ""]})
        log.add("ambiguous_answer.favourites", (tasted, {"blank": count}), untasted)
