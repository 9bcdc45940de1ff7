"""The frames that checks/identification.json looks at."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import SOURCE, lookalikes


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = study.included
    # A misspelt answer would count as a wrong one.
    names = pl.concat(
        [rows.select("panelist", *SOURCE, name=column) for column in ("product_a", "answer")]
    )
    return {
        "panelists": rows.group_by("panelist").agg(samples=pl.len()).sort("panelist"),
        "lookalikes": lookalikes(names, ["panelist", "name"]),
    }
