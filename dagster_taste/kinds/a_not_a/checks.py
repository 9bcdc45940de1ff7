"""The frames that checks/a-not-a.json looks at."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import lookalikes


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = study.included.with_columns(product="product_a")
    of_a = rows.filter(pl.col("correct") == (pl.col("answer") == "A")).height
    return {
        "sides": pl.DataFrame(
            {"side": ["A", "another product"], "answers": [of_a, len(rows) - of_a]}
        ),
        "lookalikes": lookalikes(rows, ["product"]),
    }
