"""A triangle, duo-trio, tetrad or n-AFC trial's entries as right and wrong judgements."""

import polars as pl

from dagster_taste.ingest import names, tallies, trials
from dagster_taste.ingest.entries import Entries, Layout
from dagster_taste.ingest.log import Log, quoted
from dagster_taste.settings import StudySettings
from dagster_taste.tables.records import JUDGEMENTS

CORRECT = trials.meaning((*names.RIGHT, *names.YES), (*names.WRONG, *names.NO))
REMEDY = (
    "Write right or wrong, yes or no, or 1 or 0. "
    "For numbers of correct answers, add a column called total."
)
_COMPARISONS = {
    name for role in ("product", *trials.PRODUCTS, "pair") for name in names.ROLE_NAMES[role]
} | {"comparison", "test", "testproduct", "testsample"}


def _tidy(entries: Entries, settings: StudySettings, log: Log) -> pl.DataFrame:
    rows = trials.answer_rows(entries, log)
    served = entries.has("product_a")
    if not rows.select(served.all()).item():
        _warn_of_pooling(entries, settings, log)
        if settings.products:
            why = "products in study.toml"
            rows = trials.with_products(rows, served, settings.products, why, log)
    rows = trials.labelled(rows, log, needs_products=False)
    rows = tallies.outcomes(rows, entries, "correct", CORRECT, REMEDY, settings, log)
    return JUDGEMENTS.frame(rows.with_columns(correct="outcome"))


def _warn_of_pooling(entries: Entries, settings: StudySettings, log: Log) -> None:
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


LAYOUT = Layout(
    required=("correct",),
    optional=("panelist", "batch", "count"),
    together=trials.PRODUCTS,
    noun="answers",
    tidy=_tidy,
)
