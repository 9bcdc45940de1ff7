"""A threshold test's entries as right and wrong answers, each at a concentration."""

import polars as pl

from dagster_taste.reading import names, trials
from dagster_taste.reading.codes import CODES, marked, reads_codes
from dagster_taste.reading.concentrations import HINTS, USUAL_NAMES, amounts
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, cell
from dagster_taste.settings import StudySettings
from dagster_taste.tables.records import JUDGEMENTS


def claim(contents: Contents) -> Claim:
    headers = set(map(names.key, contents.fullest.headers.values()))
    dosed = "concentration" in contents.offered or not headers.isdisjoint(USUAL_NAMES)
    answered = "correct" in contents.offered or reads_codes(contents)
    if not (answered and "panelist" in contents.offered):
        return Claim.NONE
    hinted = any(header.startswith(HINTS) for header in headers)
    return Claim.CERTAIN if dosed else Claim.CLEAR if hinted else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    answer = CODES if reads_codes(contents) else ("correct",)
    return RowFormat(
        ("panelist", "concentration", *answer), ("product", "session", "replicate"), _tidy
    )


def _tidy(entries: Entries, settings: StudySettings, log: Log) -> pl.DataFrame:
    entries = marked(entries, settings, log)
    rows = trials.answer_rows(entries, "correct", settings, log)
    trials.refuse_pooling(
        entries,
        lambda header: [("If it is the substance", {"columns": {"product": header}})],
        settings,
    )
    rows = trials.single_samples(rows, settings, log, needs=("panelist", "concentration"))
    rows = rows.with_columns(
        dose=pl.col("concentration").map_batches(amounts, pl.Float64).over("product")
    )
    log.add_rows(
        "not_a_concentration",
        rows.filter(~(pl.col("dose") >= 0).fill_null(False)),
        detail=lambda row: f" holds {cell(row['concentration'])}",
    )
    log.add_rows("blank_trays", rows.filter(dose=0))
    rows = trials.answered(rows.filter(pl.col("dose") > 0), "correct", log)
    rows = trials.with_outcome(rows, "correct", trials.CORRECT, log)
    return JUDGEMENTS.frame(rows.with_columns(correct="outcome", concentration="dose", count=1))
