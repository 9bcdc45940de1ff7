"""The frames that checks/threshold.json looks at."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import lookalikes


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = study.included.with_columns(
        product=pl.col("product_a").fill_null("the product"),
        step=pl.col("concentration").rank("dense").over("product_a").cast(int),
    )
    step = pl.col("step")
    series = rows.group_by("product", "panelist", "session", maintain_order=True)
    return {
        "products": rows.group_by("product", maintain_order=True).agg(steps=step.max()),
        "series": series.agg(
            skipped=step.max() - step.min() + 1 - step.n_unique(),
            again=(pl.len() - step.n_unique()).cast(int) / step.n_unique(),
        ),
        "lookalikes": lookalikes(rows, ["panelist", "product"]),
    }
