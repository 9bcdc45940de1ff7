"""Product verdicts as a table, each beside the panelists on whom it depends."""

from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order, number, ranged
from dagster_taste.report.charts import pair_label
from dagster_taste.report.page import Cell, Listing, Measure

_MOST_OPEN, _MOST_ROWS = 30, 3000


def verdict_listing(differences: pl.DataFrame, measure: Measure) -> Listing | None:
    if differences.is_empty():
        return None
    name, form = measure.title, measure.form
    by_attribute = ["attribute"] if differences["attribute"].null_count() == 0 else []
    rows = in_order(differences.with_columns(pair=pair_label()), *by_attribute, "pair")
    rest = f" These are the first {_MOST_ROWS}; `taste export` has all." * (
        rows.height > _MOST_ROWS
    )
    influence = bool(differences["survives"].count())
    return Listing(
        "Every comparison" + ", and whether it rests on one panelist" * influence,
        "Similar means that any difference is too small to matter, which is under the margin. "
        "Inconclusive means that the data cannot tell. Ranges are 95% intervals."
        + " Leaving a panelist out is an approximation, not a new fit." * influence
        + rest,
        [
            *map(str.title, by_attribute),
            "Pair",
            name,
            "Margin",
            "Verdict",
            *["Without one panelist"] * influence,
        ],
        [
            [
                *(row[column] for column in by_attribute),
                row["pair"],
                ranged(row, form=form),
                number(row["margin"], form),
                Cell(row["verdict"], "plain" if row["verdict"] == "inconclusive" else "good"),
                *[_influence(row)] * influence,
            ]
            for row in rows.head(_MOST_ROWS).to_dicts()
        ],
        folded=rows.height > _MOST_OPEN,
    )


def _influence(row: dict[str, Any]) -> Cell:
    if row["survives"] is None:
        return Cell("not known")
    if row["survives"]:
        return Cell("holds")
    return Cell(f"depends on {row['depends_on']}", "caution")
