"""Two-way answers, given one to a row or tallied, as in `correct,total`."""

import polars as pl

from dagster_taste.reading import cells, names, trials
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, Unreadable, cell, quoted
from dagster_taste.settings import StudySettings

_LABELS = ("panelist", "batch", *trials.PRODUCTS)
_HITS, _REST = pl.col("hits"), pl.col("rest")


def outcomes(
    rows: pl.DataFrame,
    entries: Entries,
    role: str,
    meanings: dict[str, bool],
    settings: StudySettings,
    log: Log,
) -> pl.DataFrame:
    """The rows in file order, with a boolean `outcome` and a `count`, a tally making two."""
    rows = trials.answered(rows, role, log)
    parts = [rows.with_columns(outcome=pl.lit(None, pl.Boolean), count=pl.lit(1)).clear()]
    single = []
    for block in rows.partition_by("block", maintain_order=True):
        # Under a neutral header, nothing says which answer a number would be counting.
        beside = _tally_column(block, entries, role, settings, log) if "1" in meanings else None
        if beside:
            parts.append(_expanded(block, role, *beside, log))
        else:
            single.append(block)
    if single:
        counted = trials.with_counts(pl.concat(single), entries.has("count"), log)
        parts.append(trials.with_outcome(counted, role, meanings, log))
    return pl.concat(parts, how="diagonal_relaxed").sort("block", "source_row", maintain_order=True)


def _tally_column(
    rows: pl.DataFrame, entries: Entries, role: str, settings: StudySettings, log: Log
) -> tuple[str, str, bool] | None:
    """The column that completes a tally, its header, and whether it holds the total."""
    block, hits = rows["block"][0], rows.select(cells.whole(pl.col(role))).to_series()
    found = [
        (column, other.header, names.key(other.header) in names.TOTALS)
        for column, other in entries.others.items()
        if block in other.blocks
        and not other.ignored
        and names.key(other.header) in (*names.TOTALS, *names.OPPOSITES.get(role, ()))
    ]
    counted = block in entries.blocks_with["count"]
    if found and not hits.count():
        # Beside answers in words, another column of words is no tally, but a total is a count.
        found = [column for column in found if column[2] and not counted]
    if not found and counted and not settings.columns.count and hits.count():
        headers = [use.header for use in log.columns if use.taken_as == "count"]
        found = [("count", header, True) for header in headers if names.key(header) == "n"]
    if not found:
        return None
    column, header, is_total = chosen = max(found, key=lambda column: column[2])
    beside = rows.select(cells.whole(pl.col(column))).to_series()
    like_counts, several = _like_counts(rows, hits), beside.gt(1).any()
    if column == "count":
        if hits.gt(1).any():
            return chosen
        if like_counts or not several:
            return None
    elif hits.count() and not counted:
        if hits.gt(1).any() or not (is_total and like_counts and several):
            return chosen
    elif not several and not hits.gt(1).any():
        return None
    file, row = rows.select("source_file", "source_row").row(0)
    raise Unreadable("ambiguous_answer.tally", file=file, row=row, header=quoted(header), role=role)


def _like_counts(rows: pl.DataFrame, hits: pl.Series) -> bool:
    """Whether this is a frequency table: for the same labels, a row for 1 and a row for 0."""
    labels = rows.select(c for c in ("block", *_LABELS) if c in rows)
    return labels.n_unique() < labels.with_columns(hits=hits).n_unique() == len(rows)


def _expanded(
    rows: pl.DataFrame, role: str, column: str, header: str, is_total: bool, log: Log
) -> pl.DataFrame:
    log.columns[:] = [use for use in log.columns if use.header != header]
    log.took(header, "total" if is_total else "other answers", f"the {role} column is a tally")
    hits, beside = cells.whole(pl.col(role)), cells.whole(pl.col(column))
    rows = rows.with_columns(hits=hits, rest=beside - hits if is_total else beside)
    sound = (_HITS.is_not_null() & (_REST >= 0)).fill_null(False)
    log.add_rows(
        "not_a_count.tally",
        rows.filter(~sound),
        role=role,
        detail=lambda row: f" has {role} {cell(row[role])} and {header} {cell(row[column] or '')}",
    )
    rows = rows.filter(sound)
    both = [rows.with_columns(outcome=o, count=n) for o, n in ((True, _HITS), (False, _REST))]
    return pl.concat(both).filter(pl.col("count") > 0)
