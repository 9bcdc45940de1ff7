"""A difference-from-control study's entries as scores."""

from dataclasses import replace

import polars as pl

from dagster_taste.analyses.controls import check_controls
from dagster_taste.analyses.difference_from_control.control import controls_of, usual_controls
from dagster_taste.analyses.difference_from_control.settings import DifferenceSettings
from dagster_taste.analyses.margins import check_margin
from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.reading.logs import refuse_log
from dagster_taste.reading.scores import SCORED, tidy_scores
from dagster_taste.reading.tables import measured_columns
from dagster_taste.study import listed

NAME = "difference-from-control"
LOT_NAMES = names.each("lot batch", "- number no nr id code")


def claim(contents: Contents) -> Claim:
    """It may be one where there is one score, and a product called Control gets low ones."""
    sample, profile = contents.sample, contents.settings_of("profile")
    if "panelist" in contents.offered and _scores_only_a_difference(contents):
        refuse_log(contents, profile.control, kind=NAME)
    scores = sample.with_columns(score=cells.number(pl.col("text"))).drop_nulls(
        ["score", "product"]
    )
    told = profile.target or profile.spikes or profile.control or "time" in contents.offered
    headers = contents.fullest.headers.values()
    more = any(names.is_bookkeeping(x) and names.may_be_attribute(x) and " " in x for x in headers)
    more |= any(map(names.is_unnamed, list(headers)[1:]))
    if told or more or scores["attribute"].n_unique() != 1:
        return Claim.NONE
    if names.sounds_sensory(name := scores["attribute"][0]) and "differ" not in name.lower():
        return Claim.NONE
    score = pl.col("score")
    low = score.mean().over("product") <= pl.min_horizontal(score.mean(), 0.4 * score.max())
    lowest = scores.filter(low)["product"].unique()
    return Claim.CLEAR if usual_controls(lowest) else Claim.NONE


def _scores_only_a_difference(contents: Contents) -> bool:
    """Whether there is one score, and that or the products' column is named as in this test."""
    block = contents.fullest
    numbers = block.rows.head(100).select(cells.number(pl.col(list(block.headers))).count())
    scores = [x for c, x in measured_columns(block, contents.roles).items() if numbers[c][0] > 5]
    scores = [name for name in scores if names.key(name) not in LOT_NAMES]
    of_lots = any(names.key(header) in LOT_NAMES for header in block.headers.values())
    return len(scores) == 1 and (
        "differ" in scores[0].lower() or (of_lots and not names.sounds_sensory(scores[0]))
    )


def row_format(contents: Contents) -> RowFormat:
    refuse_log(contents, contents.settings.control)
    return replace(SCORED, tidy=_tidy)


def _tidy(entries: Entries, settings: DifferenceSettings, log: Log) -> pl.DataFrame:
    scores = tidy_scores(entries, settings, log)
    if scores.is_empty():
        return scores
    uses = scores["product"].value_counts()
    products = uses.sort("count", "product", descending=[True, False])["product"]
    if not (controls := controls_of(scores, settings)):
        guess = (f"If it is {products[0]}", {"control": products[0]})
        raise Unreadable("missing_control", guess, products=listed(products, 12))
    if not (entries.blocks_with["session"] or entries.blocks_with["replicate"]) and _is_one_tasting(
        scores, controls
    ):
        scores = scores.with_columns(session=pl.lit("1"))
    check_controls(scores, controls, settings, log)
    check_margin(scores, settings, log)
    _refuse_short_scale(scores, settings, log)
    return scores


def _is_one_tasting(scores: pl.DataFrame, controls: list[str]) -> bool:
    """Files are one sitting if each has every product, and nobody has a control in two."""
    own = scores.filter(pl.col("product").is_in(controls))
    once = own.n_unique(["panelist", "session"]) == own["panelist"].n_unique()
    every = scores["session"].n_unique() * scores["product"].n_unique()
    return once and scores.n_unique(["session", "product"]) == every


def _refuse_short_scale(scores: pl.DataFrame, settings: DifferenceSettings, log: Log) -> None:
    """On a scale from 0 to 1, the usual scale's margin would pass every lot."""
    given = settings.margin or settings.score_margin or settings.scale or settings.scales
    score = pl.col("score")
    if not given and scores.select((score.abs() <= 1).all() & (score % 1 != 0).any()).item():
        options = ((f"If it ends at {top}", {"scale": [0, top]}) for top in (1, 10))
        log.add("ambiguous_scale.under_one", *options)
