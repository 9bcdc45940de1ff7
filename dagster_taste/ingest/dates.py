"""Sessions that are named by their date, in whatever spelling."""

import polars as pl

from dagster_taste.dates import readings
from dagster_taste.ingest.log import Log, Unreadable, quoted
from dagster_taste.study import listed


def respell_sessions(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """Of a date's spellings the commonest wins, or one sitting would count as several."""
    counts = rows["session"].drop_nulls().value_counts()
    labels = counts.sort("count", "session", descending=[True, False])["session"]
    merges = []
    for dates in readings(labels):
        usual = {date: label for label, date in reversed(dates.items())}
        merges.append({label: usual[d] for label, d in dates.items() if usual[d] != label})
    if doubtful := sorted(merges[0].items() ^ merges[-1].items()):
        one, other = map(quoted, doubtful[0])
        message = (
            f"The sessions {one} and {other} may be one day or two, as the day or the month may "
            "come first. Write every date one way, such as 2026-03-02."
        )
        raise Unreadable("ambiguous_date", message)
    if not merges[0]:
        return rows
    read_as = listed(f"{quoted(label)} as {quoted(usual)}" for label, usual in merges[0].items())
    log.add("respelt_label", "note", f"Spellings of one date are one session: {read_as}.")
    return rows.with_columns(pl.col("session").replace(merges[0]))
