"""Marking a filled-in serving sheet, by comparing the code that was chosen with the right one."""

import re
from dataclasses import replace

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, cell
from dagster_taste.reading.wordings import with_missing_codes
from dagster_taste.settings import StudySettings

CODES = ("expected", "chosen")
_CUP = re.compile(r"cup\d+code")


def reads_codes(contents: Contents) -> bool:
    """Whether the answers are codes. A sheet may have been marked by hand instead."""
    coded = set(CODES) <= contents.offered and "correct" not in contents.roles.given
    return coded and ("correct" not in contents.offered or bool(contents.words("chosen")))


def marked(entries: Entries, settings: StudySettings, log: Log) -> Entries:
    """The entries with `correct`. Where the sheet has the cups' codes, any other is a slip."""
    if "chosen" not in entries.rows:
        return entries
    rows = with_missing_codes(entries.rows, ["chosen"], settings)
    cups = [key for key, each in entries.others.items() if _CUP.fullmatch(names.key(each.header))]
    said = pl.when(~cells.is_missing(pl.col("chosen"))).then("chosen")
    marks = [
        _mark(_codes(expected), _codes(chosen), {code for cup in tray for code in _codes(cup)})
        for expected, chosen, *tray in rows.select("expected", said, *cups).rows()
    ]
    rows = rows.with_columns(correct=pl.Series(marks, dtype=pl.String))
    unclear = pl.col("correct").eq_missing("unclear")
    log.add_rows(
        "unknown_answer.code",
        rows.filter(unclear),
        detail=lambda row: f" has {cell(row['chosen'])} for {cell(row['expected'] or '')}",
    )
    return replace(entries, rows=rows.filter(~unclear))


def _codes(text: str | None) -> list[str]:
    """A spreadsheet drops the zero of 047, and may write 47.0."""
    words = re.findall(r"[^\W_]+", re.sub(r"\.0\b", "", (text or "").lower()))
    return [word.lstrip("0") or "0" for word in words if word != "and"]


def _mark(expected: list[str], chosen: list[str], tray: set[str]) -> str:
    if not chosen:
        return "NA"
    size = len(expected)
    # In a tetrad either pair is right, and both may be written.
    whole = len(set(chosen)) == len(chosen) and len(chosen) in ((2, 4) if size == 2 else (size,))
    shaped = all(code.isdigit() == expected[0].isdigit() for code in chosen) if expected else False
    if not (whole and shaped) or (tray and not tray.issuperset(chosen)):
        return "unclear"
    shared = len(set(expected) & set(chosen[:size]))
    return "right" if shared == size or (size == 2 and not shared) else "wrong"
