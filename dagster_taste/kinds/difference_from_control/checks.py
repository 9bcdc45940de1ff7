"""The frames that checks/scored.json and checks/difference-from-control.json look at."""

import polars as pl

from dagster_taste.quality.lots import gaps_from_control
from dagster_taste.quality.settings import QualitySettings
from dagster_taste.study import Study
from dagster_taste.validation.scored import scored_frames
from .control import controls_of


def frames(study: Study[QualitySettings]) -> dict[str, pl.DataFrame]:
    controls = controls_of(study.rows, study.settings)
    gaps = gaps_from_control(study.included, controls)
    lots = gaps.group_by("product", maintain_order=True).agg(pl.min("tasters"))
    shared = scored_frames(study)
    # Lots are compared with the control alone.
    return shared | {"lots": lots, "design": shared["design"].with_columns(comparisons=len(gaps))}
