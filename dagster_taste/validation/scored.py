"""The frames that the suites of studies with scores look at. The thresholds are in the suites."""

import math

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import bonferroni_z, linked_groups, lookalikes, repeats

_SITTING = ["panelist", "session"]
_SERVING = [*_SITTING, "replicate", "product"]
_SCORE = pl.col("score")


def scored_frames(study: Study) -> dict[str, pl.DataFrame]:
    scores = _with_scale(study)
    servings = _servings(scores)
    return {
        "design": _design(scores, servings),
        "scores": scores,
        "repeats": _repeats(scores),
        "panelists": _panelists(scores, _servings(study.rows)),
        "products": servings.select("product").unique(),
        "positions": _positions(servings),
        "attributes": _attributes(scores, len(servings)),
        "ballots": _shared_ballots(scores),
        "lookalikes": lookalikes(scores, ["panelist", "product", "attribute"]),
    }


def _servings(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.select(*_SERVING, "position").unique()


def _with_scale(study: Study) -> pl.DataFrame:
    scores = study.included
    ends = pl.DataFrame(
        [(a, *(study.settings.scale_of(a) or (None, None))) for a in scores["attribute"].unique()],
        schema={"attribute": pl.String, "low": pl.Float64, "high": pl.Float64},
        orient="row",
    )
    scores = scores.join(ends, on="attribute", maintain_order="left")
    scores = scores.join(_usual_ranges(scores), on="attribute", maintain_order="left")
    low, high = pl.col("usual_low"), pl.col("usual_high")
    beyond = pl.max_horizontal(low - _SCORE, _SCORE - high) / (high - low)
    return scores.with_columns(
        on_scale=_SCORE.is_between(pl.col("low"), pl.col("high")).fill_null(True),
        ranges_beyond=pl.when(pl.col("low").is_null() & (high > low)).then(beyond).otherwise(0.0),
    )


def _usual_ranges(scores: pl.DataFrame) -> pl.DataFrame:
    """Each attribute's range without far scores, however many of them there are.

    Scores are far beyond a leap, or where a few people seem to use a scale ten times as long.
    What most people give to one product is not far, since that product may be spoilt. An attribute
    that is rarely perceived gets the range of the others.
    """
    size = _SCORE.abs()
    people = scores.group_by("attribute", "panelist").agg(size.max())
    reach = people.group_by("attribute").agg(reach=(4 * _SCORE.quantile(0.6, "higher")).clip(10))
    uses = (
        scores.group_by("attribute", "score")
        .len()
        .join(reach, on="attribute")
        .sort("attribute", size)
    )
    below = pl.col("len").cum_sum().shift() / pl.col("len").sum()
    leap = (
        (size > 2.5 * size.shift()) & (size > size.shift() + 5) & (size.shift() > 0) & (below > 0.3)
    )
    far = leap.fill_null(False).cum_max().over("attribute") | (size > pl.col("reach"))
    near = pl.when(~far).then(_SCORE)
    ranges = (
        uses.with_columns(near=near)
        .group_by("attribute")
        .agg(usual_low=pl.min("near"), usual_high=pl.max("near"))
    )
    agreed = (
        scores.group_by("attribute", "product")
        .agg(
            usual_low=_SCORE.quantile(0.75, "higher"),
            usual_high=_SCORE.quantile(0.25, "lower"),
            people=pl.col("panelist").n_unique(),
        )
        .filter(pl.col("people") >= 3)
    )
    ranges = (
        pl.concat([ranges, agreed.drop("product", "people")])
        .group_by("attribute")
        .agg(pl.min("usual_low"), pl.max("usual_high"))
    )
    low, high = (
        pl.col("usual_low").fill_null(0).clip(None, 0),
        pl.col("usual_high").fill_null(0).clip(0),
    )
    alike = (high - low) <= 4 * (high - low).median()
    return ranges.with_columns(
        usual_low=pl.min_horizontal(low, low.filter(alike).min()),
        usual_high=pl.max_horizontal(high, high.filter(alike).max()),
    )


def _design(scores: pl.DataFrame, servings: pl.DataFrame) -> pl.DataFrame:
    products, attributes = servings["product"].n_unique(), scores["attribute"].n_unique()
    cells = len(servings) * attributes
    tasted = servings.group_by("panelist").agg(pl.col("product").unique())
    design = {
        "products": products,
        "comparisons": math.comb(products, 2) * attributes,
        "series": scores.n_unique(["panelist", "attribute"]),
        "replicates": servings.group_by("panelist", "product").len()["len"].max() or math.inf,
        "cells": cells,
        "empty_cells": cells - len(scores),
    }
    return pl.DataFrame([design | linked_groups(tasted["product"].to_list())])


def _repeats(scores: pl.DataFrame) -> pl.DataFrame:
    """Positions tell two servings of a product apart only when both are known."""
    known = pl.col("position").is_not_null().all().over(_SERVING)
    placed = scores.with_columns(place=pl.when(known).then("position"))
    return repeats(placed, [*_SERVING, "place", "attribute"])


def _panelists(scores: pl.DataFrame, all_servings: pl.DataFrame) -> pl.DataFrame:
    # Excluded servings were not missed. In incomplete blocks, all still have equally many.
    served = all_servings.group_by("panelist").agg(servings=pl.len().cast(pl.Int64))
    usual = pl.col("servings").quantile(0.75, "higher").cast(pl.Int64)
    return (
        scores.group_by("panelist")
        .agg(_SCORE.first(), flat=(_SCORE.n_unique() == 1) & (pl.len() >= 4))
        .join(served, on="panelist")
        .with_columns(usual=usual)
        .sort("panelist")
    )


def _positions(servings: pl.DataFrame) -> pl.DataFrame:
    """How far each product's positions lie from those of a random order within each sitting."""
    position = pl.col("position")
    placed = (
        servings.drop_nulls("position")
        .with_columns(
            early=position - position.mean().over(_SITTING),
            variance=position.var(ddof=0).over(_SITTING),
        )
        .filter(pl.col("variance") > 0)
    )
    products = placed.group_by("product").agg(
        mean_position=position.mean(),
        z=pl.col("early").sum().abs() / pl.col("variance").sum().sqrt(),
        fixed=position.n_unique() == 1,
    )
    # One order for everybody is confounded however small the panel.
    beyond_chance = pl.col("z") / bonferroni_z(len(products))
    imbalance = pl.when(pl.col("fixed").all()).then(math.inf).otherwise(beyond_chance)
    return products.with_columns(imbalance=imbalance).sort("mean_position", "product")


def _attributes(scores: pl.DataFrame, servings: int) -> pl.DataFrame:
    # With no declared scale, the study's lowest and highest scores stand in for its ends.
    ends = (pl.col("low").fill_null(_SCORE.min()), pl.col("high").fill_null(_SCORE.max()))
    attributes = (
        scores.with_columns(at_end=_SCORE.eq(ends[0]) | _SCORE.eq(ends[1]))
        .group_by("attribute", maintain_order=True)
        .agg(
            values=_SCORE.n_unique(),
            lowest=_SCORE.min(),
            highest=_SCORE.max(),
            coverage=pl.len() / max(servings, 1),
            at_end=pl.col("at_end").mean(),
            unscaled=pl.col("low").is_null().all(),
        )
    )
    typical = pl.col("highest").quantile(0.5, "lower")
    return attributes.with_columns(
        at_end=pl.when(pl.col("values") > 1).then("at_end").otherwise(0.0),
        times_typical=pl.when(pl.col("unscaled") & (typical > 0))
        .then(pl.col("lowest") / typical)
        .otherwise(0.0),
    )


def _shared_ballots(scores: pl.DataFrame) -> pl.DataFrame:
    """Sittings with the very same scores, when those are too varied to agree by chance."""
    share = pl.len().over("attribute", "score") / pl.len().over("attribute")
    ballots = (
        scores.with_columns(
            mark=pl.struct("product", "attribute", "score").hash() // 2**24, surprise=-share.log()
        )
        .group_by(_SITTING)
        .agg(pl.col("mark", "surprise").sum(), values=_SCORE.n_unique())
    )
    beyond_chance = 2 * math.log(max(len(ballots), 1)) + 12
    return (
        ballots.filter(pl.col("surprise") > beyond_chance, pl.col("values") > 2)
        .sort(_SITTING)
        .group_by("mark", maintain_order=True)
        .agg(copies=pl.len(), who=pl.format("{} (session {})", *_SITTING).head(5).str.join(" and "))
        .filter(pl.col("copies") > 1)
    )
