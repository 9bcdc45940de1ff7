"""Ticks as people write them, as columns of 1 and 0."""

from dataclasses import replace

import polars as pl

from dagster_taste.analyses.liking.questions import TICKED, UNTICKED, question, terms_in
from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.reading import cells, names
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, quoted_list
from dagster_taste.text.spelling import folded, matches, new_names

# One way of saying no is the file's own where it is this many times as common as the other.
_MOSTLY = 4


def with_terms(entries: Entries, settings: ConsumerSettings) -> Entries:
    """A column of ticks for each term in a cell such as `Floral;Gritty`."""
    rows, others = entries.rows, dict(entries.others)
    # A bare * would take the comments too.
    named = matches(
        set(settings.questions.cata) - {"*"}, [column.name for column in others.values()]
    )
    for key, column in entries.others.items():
        found = question(column.name, rows[key]).type if column.may_hold_answers else None
        if found == "terms" or (found == "text" and column.name in named):
            lists = terms_in(rows[key])
            spellings = {folded(term): term for own in lists.drop_nulls().reverse() for term in own}
            renamed = new_names(settings.rename.attribute, spellings.values())
            taken = {folded(c.name) for c in others.values()}
            listed_here = lists.list.eval(cells.folded(pl.element()))
            merged: dict[str, pl.Series] = {}
            for spelling, term in sorted(spellings.items()):
                if spelling not in names.MISSING and not matches(settings.ignore, [term]):
                    name = renamed.get(term, term)
                    if folded(name) in taken:
                        name += f" ({column.name})"
                    ticked = listed_here.list.contains(
                        pl.select(cells.folded(pl.lit(term))).item()
                    ).fill_null(False)
                    merged[name] = ticked | merged.get(name, False)
            for n, (name, ticked) in enumerate(merged.items()):
                others[f"{key}_{n}"] = replace(column, header=f"{column.header}: {name}", name=name)
                rows = rows.with_columns(ticked.cast(int).cast(pl.String).alias(f"{key}_{n}"))
            del others[key]
    return replace(entries, rows=rows, others=others)


def with_ticks(entries: Entries, ticks: set[str], settings: ConsumerSettings, log: Log) -> Entries:
    """Ticks as 1 and 0. An empty cell on a used ballot is a 0 where that is how people say no."""
    rows = entries.rows
    asked = [key for key, column in entries.others.items() if column.may_hold_answers]
    used = pl.any_horizontal(pl.lit(False), *(pl.col(key).is_not_null() for key in asked))
    attribute = entries.renamed_attribute(settings)
    # Each column of ticks, the question that its cells answer, and the rows in which they do.
    places = [
        (key, pl.lit(column.name), used & pl.col("block").is_in(column.blocks))
        for key, column in entries.others.items()
        if column.name in ticks
    ]
    if entries.blocks_with["score"]:
        places.append(("score", attribute, attribute.is_in(list(ticks)).fill_null(False)))
    doubtful: list[str] = []
    text, word, name = pl.col("text"), cells.word(pl.col("text")), pl.col("name")
    empties, noes = text.null_count().over(name), word.is_in(UNTICKED).sum().over(name)
    means_no = (empties > _MOSTLY * noes) | (settings.blank == 0)
    # A few skipped answers change little, whatever they mean.
    unclear = ~means_no & (_MOSTLY * empties > noes) & (20 * empties > pl.len().over(name))
    # Survey programs write yes as 1 and no as 2.
    coded_no = (word == "2") & (word.is_in(["1", "2"]) | cells.is_missing(text)).all().over(name)
    number = (
        pl.when(word.is_in(TICKED) | (cells.folded(text) == cells.folded(name)))
        .then(pl.lit("1"))
        .when(word.is_in(UNTICKED) | (text.is_null() & means_no) | coded_no)
        .then(pl.lit("0"))
        .otherwise(text)
    )
    for key, question_name, answered in places:
        own = rows.select(text=key, name=pl.when(answered).then(question_name))
        doubtful += own.filter(unclear)["name"].drop_nulls().unique().sort().to_list()
        read = own.select(pl.when(name.is_null()).then(text).otherwise(number).alias(key))
        rows = rows.with_columns(read.to_series())
    if doubtful:
        no = ("If it is a no", {"blank": 0})
        skipped = ("If it is no answer", {"missing": [*settings.missing, ""]})
        log.add("ambiguous_answer.empty_tick", no, skipped, questions=quoted_list(doubtful))
    return replace(entries, rows=rows)
