"""The frames that checks/forced-choice.json looks at. The thresholds are in the suite."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation import trials as trial


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = trial.judgements(study)
    mixed = rows.filter(trial.MIXED)
    # Each pair of products is a test of its own, and needs answers of its own.
    size = mixed.group_by(comparison=trial.COMPARISON).agg(answers=pl.col("count").sum())
    return trial.frames(rows, mixed) | {
        "panelists": trial.tasters(mixed),
        "size": size.sort("comparison"),
        "preparations": trial.preparations(mixed),
    }
