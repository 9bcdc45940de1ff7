"""Product means, as a chart and as tables with letters."""

import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order, number
from dagster_taste.report.charts import spec
from dagster_taste.report.page import Control, Figure, Listing

_PRODUCTS_ACROSS = 7


def means_chart(means: pl.DataFrame) -> Figure:
    rows = means.select(
        "attribute",
        "lo",
        "hi",
        label="product",
        estimate=pl.coalesce("estimate", "raw_mean"),
        note=pl.when(pl.col("estimate").is_null())
        .then(pl.lit("raw mean"))
        .otherwise(pl.col("letters").fill_null("")),
    ).sort("estimate", descending=True)
    return Figure(
        "Product means",
        "With 95% intervals, adjusted for who tasted what and in which order. Products that share "
        "no letter differ: go by the letters, not by overlap.",
        spec(charts.intervals("Mean score (score units)", note=True)),
        {"rows": in_order(rows, "attribute")},
        [Control("attribute", "Attribute")],
    )


def means_listings(
    means: pl.DataFrame, title: str = "Means and letters", form: str = ".2f"
) -> list[Listing]:
    """In several tables when the products would not fit across a sheet of paper."""
    products = in_order(means, "product")["product"].unique(maintain_order=True).to_list()
    attributes = in_order(means, "attribute")["attribute"].unique(maintain_order=True)
    cells = {
        (row["attribute"], row["product"]): (
            f"{number(row['raw_mean'], form)} (raw)"
            if row["estimate"] is None
            else f"{number(row['estimate'], form)}\xa0{row['letters'] or ''}"
        )
        for row in means.to_dicts()
    }
    parts = [products[n : n + _PRODUCTS_ACROSS] for n in range(0, len(products), _PRODUCTS_ACROSS)]
    return [
        Listing(
            f"{title}, continued" if index else title,
            "" if index else "For an attribute, products that share no letter differ.",
            ["Attribute", *part],
            [[name, *(cells.get((name, product), "–") for product in part)] for name in attributes],
        )
        for index, part in enumerate(parts)
    ]
