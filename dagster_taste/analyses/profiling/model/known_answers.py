"""Accuracy against known answers: target ranges, and blind duplicates."""

from collections.abc import Mapping
from itertools import combinations

import polars as pl

from dagster_taste.rules import finding
from dagster_taste.study import Finding, listed
from ..settings import ProfileSettings

# Two blind duplicates match when they lie within this many margins of each other.
_DUPLICATE_MARGINS = 2


def with_accuracy(
    table: pl.DataFrame,
    keys: list[str],
    scores: pl.DataFrame,
    margins: Mapping[str, float],
    settings: ProfileSettings,
) -> pl.DataFrame:
    """A panelist table with its known-answer columns filled."""
    if settings.target:
        ranges = pl.DataFrame(
            [(each.product, each.attribute, *each.range) for each in settings.target],
            schema=["product", "attribute", "low", "high"],
            orient="row",
        )
        score = pl.col("score")
        on_target = (
            scores.join(ranges, on=["product", "attribute"])
            .group_by(keys)
            .agg(
                hit_rate=score.is_between("low", "high").mean(),
                bias=(score - (pl.col("low") + pl.col("high")) / 2).sort().mean(),
                target_scores=pl.len().cast(pl.Int64),
            )
        )
        table = table.update(on_target, on=keys)
    if settings.duplicates:
        serving, gap = ["panelist", "replicate", "attribute"], pl.col("gap")
        both = [
            scores.filter(product=one).join(scores.filter(product=other), on=serving)
            for one, other in _duplicate_pairs(settings)
        ]
        matched = (
            pl.concat(both)
            .with_columns(gap=(pl.col("score") - pl.col("score_right")).abs())
            .with_columns(margin=pl.col("attribute").replace_strict(margins))
            .group_by(keys)
            .agg(
                duplicate_hit_rate=(gap <= _DUPLICATE_MARGINS * pl.col("margin") + 1e-9).mean(),
                duplicate_gap=gap.sort().mean(),
            )
        )
        table = table.update(matched, on=keys)
    return table


def duplicates_told_apart(differences: pl.DataFrame, settings: ProfileSettings) -> list[Finding]:
    apart = [
        f"{a} and {b} on {attribute}"
        for a, b in _duplicate_pairs(settings)
        for attribute in differences.filter(product_a=a, product_b=b, verdict="different")[
            "attribute"
        ]
    ]
    return [finding("duplicates_differ", pairs=listed(apart))] if apart else []


def _duplicate_pairs(settings: ProfileSettings) -> list[tuple[str, str]]:
    return [pair for group in settings.duplicates for pair in combinations(sorted(set(group)), 2)]
