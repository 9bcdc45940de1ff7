"""Product verdicts as a table, each beside the panelists on whom it depends."""

from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order, pair_label, ranged
from dagster_taste.report.listings import interval, listing
from dagster_taste.report.page import Cell, Comparison, Listing, Measure

_MOST_OPEN, MOST_ROWS = 30, 3000
# More would add many megabytes to the page.
_MOST_COMPARED = 50_000
_MEANINGS = (
    "The true figure lies within the range in brackets, with a probability of 95%. Different "
    "means that all of this range is on one side, and similar that all of it is too small to "
    "matter. Inconclusive means that the data cannot tell. A borderline verdict could easily have "
    "gone the other way."
)


def verdict_listing(differences: pl.DataFrame, measure: Measure) -> Listing | None:
    if differences.is_empty():
        return None
    rows = in_order(
        differences.with_columns(pair=pair_label()), "attribute", "product_a", "product_b"
    )
    title, caption = "Every comparison", _MEANINGS
    columns: dict[str, Any] = {"Attribute": "attribute", "Pair": "pair"}
    if measure.directed:
        columns[measure.higher[0]] = "product_a"
    columns[measure.higher[1] if measure.directed else measure.title] = interval(form=measure.form)
    columns["Smallest gap that matters"] = "margin", measure.form
    columns["Verdict"] = _verdict
    if differences["survives"].count():
        title += ", and whether it rests on one panelist"
        caption += " Leaving a panelist out is an approximation, not a new fit."
        columns["Without one panelist"] = _influence
    if len(rows) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS}; `taste export` has all."
    shown = with_borderline(higher_first(rows.head(MOST_ROWS), measure), measure)
    return listing(title, caption, shown, columns, folded=len(rows) > _MOST_OPEN)


def comparison(differences: pl.DataFrame, measure: Measure) -> Comparison | None:
    """For a directed measure. It starts at the pair that differs most often."""
    if not _MOST_OPEN < len(differences) <= _MOST_COMPARED:
        return None
    pair, named = ("product_a", "product_b"), bool(differences["attribute"].count())
    products = in_order(differences.select(pl.concat_list(pair).explode().unique()), pair[0])[
        pair[0]
    ]
    often = (pl.col("verdict") == "different").sum().over(pair).cast(int)
    rows = in_order(differences, "attribute").sort(-often, *pair, maintain_order=True)
    places = {name: place for place, name in enumerate(products)}
    return Comparison(
        "Two products compared",
        _MEANINGS,
        [*(["Attribute"] if named else []), *measure.higher, "Verdict"],
        products.to_list(),
        [
            [
                *(places[row[side]] for side in pair),
                [row["attribute"]] if named else [],
                ranged(row, form=measure.form),
                _verdict(row).text,
            ]
            for row in with_borderline(higher_first(rows, measure), measure)
            .select(*pair, "attribute", "estimate", "lo", "hi", "verdict", "borderline")
            .to_dicts()
        ],
    )


def higher_first(differences: pl.DataFrame, measure: Measure) -> pl.DataFrame:
    """Each pair turned so that `product_a` is the one that is ahead."""
    turned = pl.lit(measure.directed) & (pl.col("estimate") < measure.neutral)
    mirrored = {"estimate": "estimate", "lo": "hi", "hi": "lo"}
    others = {name: 2 * measure.neutral - pl.col(other) for name, other in mirrored.items()}
    others |= {"product_a": pl.col("product_b"), "product_b": pl.col("product_a")}
    return differences.with_columns(
        **{name: pl.when(turned).then(other).otherwise(name) for name, other in others.items()}
    )


def with_borderline(differences: pl.DataFrame, measure: Measure) -> pl.DataFrame:
    """`borderline` is whether an end of the interval is within a twentieth of it from neutral."""
    lo, hi = pl.col("lo") - measure.neutral, pl.col("hi") - measure.neutral
    near = pl.min_horizontal(lo.abs(), hi.abs()) < (hi - lo) / 20
    close = near & (pl.col("verdict") != "similar") & measure.directed
    return differences.with_columns(borderline=close.fill_null(False))


def _verdict(row: dict[str, Any]) -> Cell:
    if row["borderline"]:
        return Cell(f"{row['verdict']}, borderline", "caution")
    return Cell(row["verdict"], "plain" if row["verdict"] == "inconclusive" else "good")


def _influence(row: dict[str, Any]) -> Cell:
    if row["survives"] is None:
        return Cell("not known")
    if row["survives"]:
        return Cell("holds")
    return Cell(f"depends on {row['depends_on']}", "caution")
