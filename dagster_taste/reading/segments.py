"""The groups that people belong to, and columns that are not read but would make such groups."""

import polars as pl

from dagster_taste.reading import cells, labels
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, quoted
from dagster_taste.stats.blocks import segment_p_values
from dagster_taste.study import listed

MOST_SEGMENTS = 12
_PLACE, _SEGMENT = ["source_file", "source_row"], pl.col("segment")
# A hint needs groups of this size, and is given in vain in this share of studies.
_FEWEST_PEOPLE, _FALSE_HINTS = 5, 0.01
_MOST_TESTED = 20


def with_segments(scores: pl.DataFrame, entries: Entries, log: Log) -> pl.DataFrame:
    """The scores with the `segment` of the person who gave them."""
    if not entries.blocks_with["segment"]:
        return scores
    people = labels.tidied(_answers(scores, entries, "segment"), ["segment"], [], {}, log)
    people = people.unique(["panelist", "segment"], maintain_order=True)
    (header,) = entries.headers["segment"]
    apart = {"columns": {"panelist": [header, *entries.headers["panelist"]]}}
    log.add_rows(
        "unfit_segment.several",
        people.filter(~pl.col("panelist").is_first_distinct()),
        ("If they are different people who share a code", apart),
        detail=lambda row: f" (panelist {row['panelist']})",
    )
    people = _grouped(people.unique("panelist"))
    if (count := people["segment"].n_unique()) > MOST_SEGMENTS:
        log.add("unfit_segment.many", header=quoted(header), count=count, most=MOST_SEGMENTS)
    if lacking := sorted(set(scores["panelist"]) - set(people["panelist"])):
        log.add("no_segment", header=quoted(header), names=listed(lacking))
    return (
        scores.drop("segment")
        .join(people, on="panelist", how="left", maintain_order="left")
        .select(scores.columns)
    )


def hint_at_segments(scores: pl.DataFrame, entries: Entries, log: Log) -> None:
    """Says so where a column about the person explains who scores which product higher."""
    if entries.blocks_with["segment"] or scores.is_empty():
        return
    left_out = {use.header for use in log.columns if use.taken_as == "left out"}
    columns = {}
    for key, column in entries.others.items():
        if column.header in left_out and not column.ignored:
            people = (
                _answers(scores, entries, key).select("panelist", cells.folded(_SEGMENT)).unique()
            )
            if people["panelist"].is_unique().all():
                people = _grouped(people).filter(pl.len().over("segment") >= _FEWEST_PEOPLE)
                if 1 < people["segment"].n_unique() <= MOST_SEGMENTS:
                    columns[column.header] = people
    tested = scores.drop("segment").partition_by("attribute")[:_MOST_TESTED] if columns else []
    for header, people in list(columns.items())[:_MOST_TESTED]:
        split = [
            rows["attribute"][0]
            for own in tested
            if len(rows := own.join(people, on="panelist"))
            if segment_p_values(rows)[1] * len(tested) * len(columns) < _FALSE_HINTS
        ]
        if split:
            option = ("To see each group's results", {"columns": {"segment": header}})
            log.add("hidden_segment", option, header=quoted(header), attributes=listed(split))


def _answers(scores: pl.DataFrame, entries: Entries, key: str) -> pl.DataFrame:
    """Each row's `panelist`, and its cell of one column as `segment`."""
    given = entries.rows.select(*_PLACE, segment=key).filter(~cells.is_missing(_SEGMENT))
    return (
        scores.select(*_PLACE, "panelist")
        .unique(maintain_order=True)
        .join(given.unique(), on=_PLACE, maintain_order="left")
    )


def _grouped(people: pl.DataFrame) -> pl.DataFrame:
    """Numbers that are too many to be groups, such as ages, are cut at their median."""
    people = people.select("panelist", "segment", number=cells.number(_SEGMENT))
    if (
        5 * people["number"].null_count() > len(people)
        or people["number"].n_unique() <= MOST_SEGMENTS
    ):
        return people.drop("number")
    # Whoever would not say is in neither half.
    people = people.drop_nulls("number")
    middle = people["number"].quantile(0.5, "lower")
    halves = {True: f"up to {middle:g}", False: f"over {middle:g}"}
    return people.select("panelist", segment=(pl.col("number") <= middle).replace_strict(halves))
