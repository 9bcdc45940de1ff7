"""Sessions and replicates, where the files leave them unsaid or spell a date in two ways."""

import re

import polars as pl

from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.reading.names import key
from dagster_taste.study import listed
from dagster_taste.text.dates import readings
from dagster_taste.text.spelling import natural

_SERVED = ["panelist", "product", "time"]
_EARLY = re.compile(r"(?i)(?<![a-z])(before|pre|baseline|initial|start|first)(?![a-z])")
_LATE = re.compile(r"(?i)(?<![a-z])(after|post|final|end|last)(?![a-z])")


def fill_sessions(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """Each file or sheet is a session; within a lone one, the replicate stands in."""
    if not rows["session"].null_count():
        return rows
    tables = _table_names(rows)
    parts = rows.select(table=tables, panelist="panelist").unique()
    one_each = parts["table"].n_unique() == parts["panelist"].n_unique() == len(parts)
    if parts["table"].n_unique() > 1 and not (one_each or _named_by_product(rows)):
        stand_in, why = tables, "each file, sheet or stacked table is a session"
    elif rows["time"].count() and not rows["time"].null_count():
        time = pl.col("time").cast(pl.String).str.strip_suffix(".0")
        stand_in = pl.concat_str(time, "replicate", separator=" #", ignore_nulls=True)
        why = "each age is a session"
    elif rows["replicate"].count():
        # A file per panelist or per product holds all of their sittings, as a lone file would.
        stand_in, why = pl.col("replicate").fill_null("1"), "the replicate stands in"
    else:
        stand_in, why = pl.lit("1"), "everything is one session"
    log.took("(none)", "session", why)
    return rows.with_columns(pl.col("session").fill_null(stand_in))


def _named_by_product(rows: pl.DataFrame) -> bool:
    """Whether each product has one file or sheet, and their names differ only in that."""
    tables = rows.select("part", "product").unique()
    one_each = tables["part"].n_unique() == tables["product"].n_unique() == len(tables)
    rest = {key(part).replace(key(product), "\0", 1) for part, product in tables.rows()}
    return one_each and len(rest) == 1 and "\0" in min(rest)


def _table_names(rows: pl.DataFrame) -> pl.Expr:
    """A repeated header starts a session if most people have a serving or a position again.

    Otherwise it is a page."""
    serving = ["part", *_SERVED, "replicate", "attribute", "as_served"]
    if rows["block"].n_unique() == rows["part"].n_unique():
        return pl.col("part")
    blocks = pl.col("block").n_unique()
    again = (blocks.over(serving) > 1) | (
        (blocks.over("part", "panelist", "replicate", "position") > 1)
        & pl.col("position").is_not_null()
    )
    people = rows.with_columns(again=again).group_by("part", "panelist").agg(pl.any("again"))
    stacked = people.group_by("part").agg(pl.mean("again")).filter(pl.col("again") > 0.5)
    table = pl.col("block").rank("dense").over("part", "panelist")
    is_stacked = pl.col("part").is_in(stacked["part"].to_list())
    return pl.when(is_stacked).then(pl.format("{} #{}", "part", table)).otherwise("part")


def fill_replicates(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """A panelist's servings of a product are counted off by session, then by position.

    Two rows that nothing tells apart get the same number, so that validation blocks them.
    """
    given = [*_SERVED, "replicate"]
    if rows["as_served"].n_unique() > 1:
        # Merged products that share a replicate become replicates 1.1, 1.2 and so on.
        merged = pl.col("as_served").n_unique().over(given) > 1
        number = pl.format("{}.{}", "replicate", pl.col("as_served").rank("dense").over(given))
        rows = rows.with_columns(replicate=pl.when(merged).then(number).otherwise("replicate"))
    if not rows["replicate"].null_count():
        return rows
    log.took("(none)", "replicate", "each panelist's servings of a product are counted in order")
    sessions = in_time_order(sorted(rows["session"].unique(), key=natural))
    sitting = pl.col("session").replace_strict(
        sessions, range(len(sessions)), return_dtype=pl.Int64
    )
    unknown = pl.col("position").is_null().any().over(*_SERVED, "session")
    place = pl.when(unknown).then(0).otherwise("position")
    counted = pl.col("moment").rank("dense").over(_SERVED).cast(pl.String)
    return (
        rows.with_columns(moment=pl.struct(sitting, place.alias("place"), "as_served"))
        .with_columns(pl.col("replicate").fill_null(counted))
        .drop("moment")
    )


def in_time_order(sessions: list[str]) -> list[str]:
    """By date, by number, or with before ahead of after. Otherwise as given."""
    if len(days := readings(sessions)[0]) == len(sessions):
        return sorted(sessions, key=days.__getitem__)
    if len({re.sub(r"\d+", "", label.casefold()) for label in sessions}) == 1:
        return sorted(sessions, key=natural)
    return sorted(sessions, key=lambda s: bool(_LATE.search(s)) - bool(_EARLY.search(s)))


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
        raise Unreadable("ambiguous_date", one=one, other=other)
    if not merges[0]:
        return rows
    read_as = listed(f"{quoted(label)} as {quoted(usual)}" for label, usual in merges[0].items())
    log.add("respelt_label.date", spellings=read_as)
    return rows.with_columns(pl.col("session").replace(merges[0]))
