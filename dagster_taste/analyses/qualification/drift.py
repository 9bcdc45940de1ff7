"""Targets that the whole panel misses in one direction, which is nobody's fault."""

import polars as pl

from dagster_taste.rules import finding
from dagster_taste.study import Finding
from .settings import KnownAnswerSettings

# So many of the scores miss on one side, and so many of the people lean that way.
_MISSING, _LEANING = 1 / 3, 0.75
_FEWEST_PEOPLE = 4


def drifted_targets(
    scores: pl.DataFrame, key: pl.DataFrame, settings: KnownAnswerSettings
) -> pl.DataFrame:
    """Those rows of the `key`, with the panel's `mean`, and the `way` in which it is off."""
    lowest, score = scores["score"].min(), pl.col("score")
    bottoms = {a: (settings.scale_of(a) or (lowest,))[0] for a in scores["attribute"].unique()}
    bottom = pl.col("attribute").replace_strict(bottoms, return_dtype=pl.Float64)
    middle = (pl.col("low") + pl.col("high")) / 2
    cell = ["product", "attribute", "low", "high"]
    people = (
        scores.join(key.filter(role="target"), on=["product", "attribute"])
        # Where a target asks for absence, or a score says "not perceived", it is about the person.
        .filter(pl.col("low") > bottom)
        .group_by(*cell, "panelist")
        .agg(
            mean=score.mean(),
            lower=((score < pl.col("low")) & (score > bottom)).mean(),
            higher=(score > pl.col("high")).mean(),
        )
    )
    leans = {"lower": pl.col("mean") < middle, "higher": pl.col("mean") > middle}
    way = pl.coalesce(
        pl.when((pl.mean(name) >= _MISSING) & (lean.mean() >= _LEANING)).then(pl.lit(name))
        for name, lean in leans.items()
    )
    found = people.group_by(cell).agg(pl.len(), pl.col("mean").sort().mean(), way=way)
    return found.filter(pl.col("len") >= _FEWEST_PEOPLE).drop_nulls("way").sort(cell)


def drift_findings(drifted: pl.DataFrame) -> tuple[Finding, ...]:
    return tuple(
        finding(
            "target_missed_by_all",
            product=product,
            attribute=name,
            low=low,
            high=high,
            mean=mean,
            way=way,
        )
        for product, name, low, high, _, mean, way in drifted.rows()
    )
