"""A triangle, duo-trio, tetrad or n-AFC trial's entries as right and wrong judgements."""

import polars as pl

from dagster_taste.ingest import names
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, RowFormat
from dagster_taste.ingest.log import Log, quoted
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.trials import reading as trials
from dagster_taste.trials import tallies
from dagster_taste.trials.settings import TrialSettings

_COMPARISONS = {
    name for role in ("product", *trials.PRODUCTS, "pair") for name in names.ROLE_NAMES[role]
} | {"comparison", "test", "testproduct", "testsample"}


def claim(contents: Contents) -> Claim:
    return Claim.CLEAR if "correct" in contents.offered else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    return RowFormat(
        required=("correct",),
        optional=("panelist", "batch", "count"),
        together=trials.PRODUCTS,
        tidy=_tidy,
    )


def _tidy(entries: Entries, settings: TrialSettings, log: Log) -> pl.DataFrame:
    rows = trials.answer_rows(entries, log)
    served = entries.has("product_a")
    if not rows.select(served.all()).item():
        _warn_of_pooling(entries, settings, log)
        if settings.products:
            why = "products in study.toml"
            rows = trials.with_products(rows, served, settings.products, why, log)
    rows = trials.labelled(rows, log, needs_products=False)
    rows = tallies.outcomes(
        rows, entries, "correct", trials.CORRECT, trials.CORRECT_REMEDY, settings, log
    )
    return JUDGEMENTS.frame(rows.with_columns(correct="outcome"))


def _warn_of_pooling(entries: Entries, settings: TrialSettings, log: Log) -> None:
    ignored = set(map(names.folded, settings.ignore))
    for key, column in entries.others.items():
        suspect = names.key(column.header) in _COMPARISONS
        varies = entries.rows[key].drop_nulls().n_unique() > 1
        if suspect and varies and names.folded(column.header) not in ignored:
            message = (
                f"The column {quoted(column.header)} is left out, so all answers count as one "
                "comparison. If it tells comparisons apart, give product_a and product_b "
                "columns; if not, list it under ignore in study.toml."
            )
            log.add("column_left_out", "warning", message)
