"""The warning that a product which returns is scored otherwise than before."""

from collections.abc import Iterator

import polars as pl

from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline
from dagster_taste.study import listed


def drift_headlines(rows: pl.DataFrame) -> Iterator[Headline]:
    """From rows of `product_history`."""
    alerts = rows.drop_nulls("alert").with_columns(name=followed_product())
    lines = [f"{row['name']}, {row['attribute']}: {row['alert']}" for row in alerts.to_dicts()]
    if lines:
        names = listed(alerts["name"].unique(maintain_order=True))
        text = f"Yes: {names}. That is no one panelist's fault."
        yield Headline("Has a product drifted?", text, "caution", clipped(lines, 6), (), "Drift")


def followed_product() -> pl.Expr:
    return pl.coalesce(pl.format("{} ({})", "product", "series"), "product")
