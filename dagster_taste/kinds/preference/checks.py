"""The frames that checks/preference.json looks at. The thresholds are in the suite."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation import trials as trial
from dagster_taste.validation.design import repeats

_A, _B, _CHOICE = pl.col("product_a"), pl.col("product_b"), pl.col("choice")


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = trial.judgements(study).with_columns(
        was_served=_CHOICE.is_null() | _CHOICE.eq(_A) | _CHOICE.eq(_B)
    )
    mixed = rows.filter(trial.MIXED)
    # An answer with no preference says nothing of which is liked more, so it links nothing.
    chosen = mixed.drop_nulls("choice")
    identified = rows.drop_nulls(["panelist", "pair"])
    return trial.frames(rows, chosen) | {
        "panelists": trial.tasters(mixed),
        "products": trial.products(mixed),
        "links": trial.links(mixed, chosen),
        "distinct_answers": chosen.select("panelist", "batch", "pair", *trial.PAIR).unique(),
        "repeats": repeats(identified, ["panelist", "batch", "pair", "product_a", "product_b"]),
        "preparations": trial.preparations(chosen),
    }
