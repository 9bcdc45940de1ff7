"""A triangle, duo-trio, tetrad or n-AFC trial's entries as right and wrong judgements."""

import numpy as np
import polars as pl

from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.reading import cells, names, tallies, trials
from dagster_taste.reading.codes import CODES, marked, reads_codes
from dagster_taste.reading.concentrations import HINTS, amounts
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.settings import StudySettings
from dagster_taste.tables.records import JUDGEMENTS

_OPTIONAL = ("panelist", "batch", "count")


def claim(contents: Contents) -> Claim:
    return Claim.CLEAR if "correct" in contents.offered or reads_codes(contents) else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    required = CODES if reads_codes(contents) else ("correct",)
    # A product named on its own is tested against one reference.
    if "product_b" in contents.roles.given and "product_a" not in contents.offered:
        return RowFormat(required, (*_OPTIONAL, *trials.PRODUCTS), _tidy)
    return RowFormat(required, _OPTIONAL, _tidy, together=trials.PRODUCTS)


def _tidy(entries: Entries, settings: TrialSettings, log: Log) -> pl.DataFrame:
    entries = marked(entries, settings, log)
    _refuse_series(entries, settings)
    rows = trials.answer_rows(entries, "correct", settings, log)
    served = entries.has("product_a")
    if entries.blocks_with["product_b"] and not entries.blocks_with["product_a"]:
        reference = settings.products[0] if settings.products else "Reference"
        log.took("(none)", "product_a", f"every product is tested against {reference}")
        rows = rows.with_columns(product_a=pl.lit(reference))
    elif not rows.select(served.all()).item():
        sentence = "If it names what was tested against one reference"
        trials.refuse_pooling(
            entries, lambda header: [(sentence, {"columns": {"product_b": header}})], settings
        )
        if settings.products:
            why = "products in study.toml"
            rows = trials.with_products(rows, served, settings.products, why, log)
    rows = trials.labelled(rows, settings, log, needs_products=False)
    rows = tallies.outcomes(rows, entries, "correct", trials.CORRECT, settings, log)
    return JUDGEMENTS.frame(rows.with_columns(correct="outcome"))


def _refuse_series(entries: Entries, settings: StudySettings) -> None:
    """Stops where a column that is not read is named like a dose, or behaves like one."""
    for key, column in entries.others.items():
        steps = amounts(entries.rows[key]).drop_nulls().unique().sort().to_numpy()
        if column.ignored or not 2 <= len(steps) <= len(entries.rows) / 2:
            continue
        factors = np.diff(np.log(steps[steps > 0]))
        multiplies = len(factors) > 2 and 0.3 < factors.min() <= factors.max() < 2.5 * factors.min()
        rises = (
            not names.is_bookkeeping(column.header) and len(steps) > 2 and _rises(entries.rows, key)
        )
        if multiplies or rises or names.key(column.header).startswith(HINTS):
            threshold = {"kind": "threshold", "columns": {"concentration": column.header}}
            raise Unreadable(
                "ambiguous_column.series",
                ("To find each person's threshold", threshold),
                ("To test each against one reference", {"columns": {"product_b": column.header}}),
                ("If it is none", {"ignore": [*settings.ignore, column.header]}),
                header=quoted(column.header),
            )


def _rises(rows: pl.DataFrame, key: str) -> bool:
    """Whether single answers are clearly more often right where the column is higher."""
    right = cells.word(pl.col("correct")).replace_strict(
        trials.CORRECT, default=None, return_dtype=pl.Boolean
    )
    both = rows.select(right=right.cast(float), dose=amounts(rows[key])).drop_nulls()
    trend = both.select(pl.corr("right", "dose", method="spearman").fill_nan(0)).item() or 0
    return bool(trend * len(both) ** 0.5 > 3)
