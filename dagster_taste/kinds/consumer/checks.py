"""The frames that checks/scored.json and checks/consumer.json look at."""

import polars as pl

from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.study import Study
from dagster_taste.validation.scored import scored_frames


def frames(study: Study[ConsumerSettings]) -> dict[str, pl.DataFrame]:
    scores, questions = study.included, study.settings.questions
    real = scores.filter(
        ~pl.col("product").is_in(study.settings.ideals(scores["product"].unique().to_list()))
    )
    scaled = real.filter(pl.col("attribute").is_in([*questions.liking, *questions.rating]))
    alike = pl.when(pl.col("score").n_unique() == 1).then(pl.len()).otherwise(0)
    return scored_frames(study) | {
        "real_products": real.group_by("product")
        .agg(people=pl.col("panelist").n_unique())
        .sort("product"),
        "consumers": scaled.group_by("panelist")
        .agg(pl.first("score"), alike=alike)
        .sort("panelist"),
    }
