"""A same/different trial's entries as judgements that say "same" or "different"."""

import functools

import polars as pl

from dagster_taste.reading import cells, names, tallies, trials
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, cell
from dagster_taste.settings import StudySettings
from dagster_taste.tables.records import JUDGEMENTS

ROLES = {
    "same": names.words("same issame saidsame aresame aretheythesame identical nsame"),
    "different": names.SAID_DIFFERENT,
}

_SAME = trials.meaning(names.SAME, names.DIFFERENT)
# By the question that the header asks, the answers that say yes to it and those that say no.
_MEANINGS = {
    "answer": _SAME,
    "same": _SAME | trials.meaning(names.YES, names.NO),
    "different": trials.meaning((*names.DIFFERENT, *names.YES), (*names.SAME, *names.NO)),
    "correct": trials.CORRECT,
}


def claim(contents: Contents) -> Claim:
    offered, given, answers = contents.offered, contents.roles.given, contents.words("answer")
    paired = {"product_a", "product_b"} <= offered and "choice" not in given
    # Beside products' names, "same" is no preference, and S and D may be products.
    spelt_out = answers & ({*names.DIFFERENT} - {"d"})
    only_these = answers and answers <= {*names.SAME, *names.DIFFERENT, *names.MISSING}
    asked = offered & {"same", "different"} and "choice" not in offered
    if paired and (spelt_out or only_these or asked):
        return Claim.CERTAIN
    if "correct" in offered:
        return Claim.CLEAR
    # Yes and no could answer any question, and reading them says so.
    unclear = answers & {*names.YES, *names.NO} and not answers & {"2", *names.NO_PREFERENCE}
    return Claim.LIKELY if (paired and (unclear or "answer" in given)) or spelt_out else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    """The answers are in the column that the settings name, or else in the plainest one."""
    named = [role for role in _MEANINGS if role in contents.roles.given]
    role = next((role for role in (*named, *_MEANINGS) if role in contents.offered), "answer")
    return RowFormat(
        required=(*trials.PRODUCTS, role),
        optional=("panelist", "count"),
        tidy=functools.partial(
            _tidy, role, names.key("".join(contents.roles.given.get("answer", [])))
        ),
    )


def _tidy(
    role: str, header: str, entries: Entries, settings: StudySettings, log: Log
) -> pl.DataFrame:
    rows = trials.labelled(trials.answer_rows(entries, role, settings, log), settings, log)
    if role == "answer":
        role = next((r for r in ("same", "different") if header in ROLES[r]), role)
        rows = rows.with_columns(pl.col("answer").alias(role))
    if role == "answer":
        _refuse_yes_and_no(rows)
    rows = tallies.outcomes(rows, entries, role, _MEANINGS[role], settings, log)
    yes = pl.col("outcome")
    alike = pl.col("product_a") == pl.col("product_b")
    same = {"different": ~yes, "correct": yes == alike}.get(role, yes)
    answer = pl.when(same).then(pl.lit("same")).otherwise(pl.lit("different"))
    return JUDGEMENTS.frame(rows.with_columns(answer=answer).drop("correct", strict=False))


def _refuse_yes_and_no(rows: pl.DataFrame) -> None:
    unclear = rows.filter(cells.word(pl.col("answer")).is_in([*names.YES, *names.NO]))
    if len(unclear):
        source, row, said = unclear.select("source_file", "source_row", "answer").row(0)
        raise Unreadable("ambiguous_answer.yes_or_no", file=source, row=row, answer=cell(said))
