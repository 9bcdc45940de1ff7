"""Accuracy against target ranges and blind duplicates, for studies that have them."""

from collections.abc import Sequence

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.listings import Columns, interval, listing
from dagster_taste.report.page import Listing

_COLUMNS = {
    "Within target": ("hit_rate", ".0%"),
    "Bias (score units)": ("bias", "+.2f"),
    "Scores with a target": ("target_scores", ".0f"),
    "Duplicates matched": ("duplicate_hit_rate", ".0%"),
    "Gap between duplicates (score units)": ("duplicate_gap", ".2f"),
}
_NOTES = {
    "hit_rate": "Bias is the mean distance above the middle of the target range.",
    "duplicate_hit_rate": "Blind duplicates match when scored within two margins.",
}


def known_answers(
    title: str, rows: pl.DataFrame, keys: Sequence[str], folded: bool = False
) -> Listing:
    """`rows` are of `panelist_performance` or `panelist_attributes`; only `keys` name them."""
    known = rows.filter(pl.coalesce(*_NOTES).is_not_null())
    columns: Columns = {**{key.capitalize(): key for key in keys}, **_COLUMNS}
    # By attribute, noise is in score units and would be misread beside the relative one.
    if "attribute" not in keys:
        columns = {**columns, "Scale use": interval("scale_use"), "Noise": interval("noise")}
    caption = " ".join(note for name, note in _NOTES.items() if rows[name].count())
    return listing(title, caption, in_order(known, *keys) if keys else known, columns, folded)
