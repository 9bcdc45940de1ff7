"""An A/not-A test's entries as judgements: a sample, and whether it was taken for A."""

import polars as pl

from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.reading import cells, names, trials
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, quoted_list
from dagster_taste.reading.votes import holds_votes
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.text.spelling import folded, matches

_NOT_A = tuple(f"{no}a" for no in ("not ", "not-", "not", "not_", "non-", "non "))
_ANSWER = pl.col("answer")


def claim(contents: Contents) -> Claim:
    if holds_votes(contents, ("a", *_NOT_A), _NOT_A):
        return Claim.EXPLICIT
    # Yes and no could answer any question, so this only makes it one of the choices.
    said = contents.words("answer") if "product" in contents.offered else set()
    return Claim.CLEAR if said and said <= {"yes", "no", "y", "n"} else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    return RowFormat(("product", "answer"), ("panelist", "session", "replicate", "count"), _tidy)


def _tidy(entries: Entries, settings: TrialSettings, log: Log) -> pl.DataFrame:
    rows = trials.answer_rows(entries, "answer", settings, log)
    written = rows["product"]
    rows = trials.single_samples(rows.with_columns(written=written), settings, log, ("product",))
    if rows.is_empty():
        return JUDGEMENTS.frame()
    is_a = pl.col("product") == _product_a(rows["product"].unique().sort().to_list(), settings)
    # A product's name is an answer too, as the file or study.toml spells it.
    named = {
        name: meant
        for column in ("written", "product")
        for name, meant in rows.select(cells.word(pl.col(column)), is_a=is_a).unique().rows()
    }
    meanings = trials.meaning(("a", *names.YES), (*_NOT_A, *names.NO))
    said = set(rows.select(cells.word(_ANSWER)).to_series().drop_nulls())
    # Products may be called 1 and 2, or A and B, and then those words mean them.
    meanings = meanings | named if said - set(names.MISSING) <= named.keys() else named | meanings
    rows = trials.with_counts(trials.answered(rows, "answer", log), entries.has("count"), log)
    rows = trials.with_outcome(rows, "answer", meanings, log, "A or not A, or a product's name")
    answer = pl.when("outcome").then(pl.lit("A")).otherwise(pl.lit("not A"))
    return JUDGEMENTS.frame(rows.with_columns(answer=answer, correct=pl.col("outcome") == is_a))


def _product_a(products: list[str], settings: TrialSettings) -> str:
    found = [name for name in products if folded(name) == "a"]
    if settings.products:
        found = list(matches(settings.products[:1], products))
    if len(found) == 1:
        return found[0]
    pairs = [
        [one, other] for one in products[:3] for other in [p for p in products if p != one][:1]
    ]
    options = [(f"If it is {pair[0]}", {"products": pair}) for pair in pairs]
    raise Unreadable("unknown_answer.which_is_a", *options, products=quoted_list(products))
