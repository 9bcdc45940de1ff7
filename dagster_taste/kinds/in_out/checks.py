"""The frames that checks/in-out.json looks at."""

import polars as pl

from dagster_taste.analyses.in_out.settings import InOutSettings
from dagster_taste.study import Study
from dagster_taste.validation.design import lookalikes


def frames(study: Study[InOutSettings]) -> dict[str, pl.DataFrame]:
    rows = study.included.with_columns(product="product_a")
    controls = study.settings.controls(rows["product"].unique())
    return {
        "lots": rows.filter(~pl.col("product").is_in(controls)),
        "lookalikes": lookalikes(rows, ["panelist", "product"]),
    }
