"""The frames that checks/same-different.json looks at. The thresholds are in the suite."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation import trials as trial


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = trial.judgements(study)
    # Pairs of one product measure the error rates, so they count as answers too.
    return trial.frames(rows, rows) | {
        "products": trial.products(rows),
        "links": trial.links(rows, rows.filter(trial.MIXED)),
        "same_pairs": rows.filter(~trial.MIXED),
    }
