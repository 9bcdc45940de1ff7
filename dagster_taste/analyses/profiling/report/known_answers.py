"""Accuracy against target ranges and blind duplicates, for studies that have them."""

from collections.abc import Sequence

import polars as pl

from dagster_taste.report.cells import in_order, number, ranged
from dagster_taste.report.page import Listing

_COLUMNS = {
    "hit_rate": ("Within target", ".0%"),
    "bias": ("Bias (score units)", "+.2f"),
    "target_scores": ("Scores with a target", ".0f"),
    "duplicate_hit_rate": ("Duplicates matched", ".0%"),
    "duplicate_gap": ("Gap between duplicates (score units)", ".2f"),
}


def known_answers(
    title: str, rows: pl.DataFrame, keys: Sequence[str], folded: bool = False
) -> Listing | None:
    """`rows` are of `panelist_performance` or `panelist_attributes`; only `keys` name them."""
    columns = {name: shown for name, shown in _COLUMNS.items() if rows[name].count()}
    if not columns:
        return None
    notes = {
        "hit_rate": "Bias is the mean distance above the middle of the target range.",
        "duplicate_hit_rate": "Blind duplicates match when scored within two margins.",
    }
    known = rows.filter(pl.any_horizontal(pl.col(*columns).is_not_null()))
    # By attribute, noise is in score units and would be misread beside the relative one.
    model = {} if "attribute" in keys else {"scale_use": "Scale use", "noise": "Noise"}
    return Listing(
        title,
        " ".join(note for name, note in notes.items() if name in columns),
        [*map(str.capitalize, keys), *(head for head, _ in columns.values()), *model.values()],
        [
            [
                *(row[key] for key in keys),
                *(number(row[name], form) for name, (_, form) in columns.items()),
                *(ranged(row, name) for name in model),
            ]
            for row in (in_order(known, *keys) if keys else known).to_dicts()
        ],
        folded,
    )
