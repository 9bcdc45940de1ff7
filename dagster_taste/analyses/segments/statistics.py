"""Each segment's means, and the tests of level and of pattern."""

import polars as pl
from scipy.special import stdtrit

from dagster_taste.analyses.ages import with_ages
from dagster_taste.settings import ScoredSettings
from dagster_taste.stats.blocks import segment_p_values
from dagster_taste.study import Results, Study
from .tables import SEGMENT_MEANS, SEGMENT_TESTS


def analyse(study: Study[ScoredSettings]) -> Results:
    settings, score = study.settings, pl.col("score").sort()
    scores = with_ages(settings.comparable(study.included), settings).drop_nulls("segment")
    tests = [
        dict(zip(SEGMENT_TESTS.schema, (name, *segment_p_values(own)), strict=True))
        for (name,), own in scores.partition_by("attribute", as_dict=True).items()
    ]
    means = (
        scores.group_by(*SEGMENT_MEANS.key, "panelist")
        .agg(score.mean())
        .group_by(SEGMENT_MEANS.key)
        .agg(estimate=score.mean(), se=score.std() / pl.len().sqrt(), n=pl.len().cast(int))
        .sort(SEGMENT_MEANS.key)
    )
    reach = pl.Series(stdtrit(means["n"].to_numpy() - 1, 0.975)) * means["se"]
    means = means.with_columns(lo=means["estimate"] - reach, hi=means["estimate"] + reach)
    return Results(SEGMENT_TESTS.named(tests) | SEGMENT_MEANS.named(means))
