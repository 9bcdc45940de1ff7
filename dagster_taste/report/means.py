"""Product means, as a chart and as tables with letters."""

import polars as pl

from dagster_taste.report import charts
from dagster_taste.report.cells import in_order, number
from dagster_taste.report.charts import spec
from dagster_taste.report.page import ATTRIBUTE, Figure, Listing

_ACROSS, _MOST_LETTERS = 7, 6


def readable_letters(means: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The means with `letters` that can be read, and the sentence that explains them.

    Among many products, a range of places stands for a long run of letters.
    """
    own = pl.col("letters").str.extract_all(r"[a-z]\d*")
    if (means.select(own.list.len().max()).item() or 0) <= _MOST_LETTERS:
        return means, "Products that share no letter differ."
    place = pl.col("estimate").rank("ordinal", descending=True).over("attribute")
    spans = (
        means.select("attribute", "product", place=place, letter=own)
        .explode("letter")
        .drop_nulls("letter")
        .group_by("attribute", "letter")
        .agg("product", first=pl.min("place"), last=pl.max("place"))
        .explode("product")
        .group_by("attribute", "product")
        .agg(letters=pl.format("#{}–{}", pl.min("first"), pl.max("last")))
    )
    return (
        means.drop("letters").join(
            spans, on=["attribute", "product"], how="left", maintain_order="left"
        ),
        "#3–9 means that a product differs from all but those in places 3 to 9, from the highest.",
    )


def means_chart(means: pl.DataFrame) -> Figure:
    means, key = readable_letters(means)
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
        "Adjusted for who tasted what and in which order. Each bar holds the true mean with a "
        f"probability of 95%. {key} Go by that, not by whether bars overlap.",
        spec(charts.intervals("Mean score (score units)", note=True)),
        {"rows": in_order(rows, "attribute")},
        [ATTRIBUTE],
    )


def means_listings(
    means: pl.DataFrame, title: str = "Means and letters", form: str = ".2f"
) -> list[Listing]:
    """In several tables when they would not fit across a sheet of paper."""
    means, key = readable_letters(means)
    labels = {
        r: in_order(means, r)[r].unique(maintain_order=True).to_list()
        for r in ("attribute", "product")
    }
    long = len(labels["product"]) > max(_ACROSS, len(labels["attribute"]))
    down, across = ("product", "attribute") if long else ("attribute", "product")
    cells = {
        (row[down], row[across]): (
            f"{number(row['raw_mean'], form)} (raw)"
            if row["estimate"] is None
            else f"{number(row['estimate'], form)}\xa0{row['letters'] or ''}"
        )
        for row in means.to_dicts()
    }
    parts = [labels[across][n : n + _ACROSS] for n in range(0, len(labels[across]), _ACROSS)]
    return [
        Listing(
            f"{title}, continued" if index else title,
            "" if index else f"Read each attribute by itself. {key}",
            [down.capitalize(), *part],
            [[name, *(cells.get((name, other), "–") for other in part)] for name in labels[down]],
            folded=len(labels[down]) > 40,
        )
        for index, part in enumerate(parts)
    ]
