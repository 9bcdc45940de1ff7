"""The frames that checks/scored.json, checks/profile.json and checks/lots.json look at."""

from dataclasses import replace

import polars as pl

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.controls import with_controls
from dagster_taste.analyses.lots.checks import lot_frames
from dagster_taste.analyses.profiling.settings import ProfileSettings
from dagster_taste.study import Study
from dagster_taste.validation.scored import scored_frames


def frames(study: Study[ProfileSettings]) -> dict[str, pl.DataFrame]:
    settings, products = study.settings, study.rows["product"].unique()
    controls = settings.controls(products)
    scores = study.included if controls else study.included.clear()
    lots = lot_frames(
        with_controls(scores, pl.col("product").is_in(controls)), settings.spiked(products)
    )
    return scored_frames(replace(study, rows=with_ages(study.rows, settings))) | lots
