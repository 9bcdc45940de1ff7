"""The frames that checks/scored.json and checks/lots.json look at."""

import polars as pl

from dagster_taste.analyses.difference_from_control.control import paired_scores
from dagster_taste.analyses.difference_from_control.settings import DifferenceSettings
from dagster_taste.analyses.lots.checks import lot_frames
from dagster_taste.study import Study
from dagster_taste.validation.scored import scored_frames


def frames(study: Study[DifferenceSettings]) -> dict[str, pl.DataFrame]:
    shared = scored_frames(study)
    # Lots are compared with the control alone.
    design = shared["design"].with_columns(
        comparisons=study.included.n_unique(["product", "attribute"])
    )
    return shared | lot_frames(paired_scores(study.rows, study.settings)) | {"design": design}
