"""An in/out test's entries as judgements: a lot, and a vote on it."""

import polars as pl

from dagster_taste.analyses.in_out.settings import InOutSettings
from dagster_taste.reading import names, trials
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.reading.logs import refuse_log
from dagster_taste.reading.votes import holds_votes
from dagster_taste.tables.records import JUDGEMENTS

# Yes and no are left out, since they could answer either question.
_VOTES = trials.meaning(
    (*names.words("in pass accept go ok"), "in spec", "in-spec"),
    (*names.words("out fail reject"), "no go", "no-go", "not ok", "out of spec", "out-of-spec"),
)


def claim(contents: Contents) -> Claim:
    return Claim.EXPLICIT if holds_votes(contents, _VOTES, _VOTES) else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    refuse_log(contents, contents.settings.control, kind="in-out")
    return RowFormat(("panelist", "product", "answer"), ("session", "replicate"), _tidy)


def _tidy(entries: Entries, settings: InOutSettings, log: Log) -> pl.DataFrame:
    rows = trials.answer_rows(entries, "answer", settings, log)
    rows = trials.single_samples(rows, settings, log, ("panelist", "product"))
    _refuse_mixed_votes(rows, entries, settings)
    # A lot on which nobody voted keeps its rows, so that it is held and not overlooked.
    voted = trials.with_outcome(
        trials.answered(rows, "answer", log), "answer", _VOTES, log, "in or out"
    )
    unvoted = rows.join(voted, on="product", how="anti", maintain_order="left")
    vote = pl.col("outcome").replace_strict({True: "in", False: "out"}, return_dtype=pl.String)
    both = pl.concat([voted, unvoted], how="diagonal")
    return JUDGEMENTS.frame(both.with_columns(answer=vote, count=1))


def _refuse_mixed_votes(rows: pl.DataFrame, entries: Entries, settings: InOutSettings) -> None:
    """Votes on other products or attributes must not outnumber somebody's out."""
    ballot = ["panelist", "product", "session"]
    for key, column in entries.others.items():
        telling = rows.n_unique([*ballot, key]) > rows.n_unique(ballot)
        if telling and not (column.ignored or names.asks_for_words(column.header)):
            raise Unreadable(
                "ambiguous_column.votes",
                ("To judge each by itself", {"split": [*(settings.split or []), column.header]}),
                ("If they are repeats", {"ignore": [*settings.ignore, column.header]}),
                header=quoted(column.header),
            )
