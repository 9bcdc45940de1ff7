"""The frames that checks/scored.json and checks/profile.json look at."""

from dataclasses import replace

import polars as pl

from dagster_taste.quality.ageing import with_ages
from dagster_taste.study import Study
from dagster_taste.validation.scored import scored_frames


def frames(study: Study) -> dict[str, pl.DataFrame]:
    return scored_frames(replace(study, rows=with_ages(study.rows, study.settings)))
