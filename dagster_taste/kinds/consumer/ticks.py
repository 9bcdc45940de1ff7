"""Ticks as people write them, as columns of 1 and 0."""

from dataclasses import replace

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.entries import Entries, OtherColumn
from dagster_taste.spelling import folded, matches, new_names
from .questions import TICKED, UNTICKED, question, terms_in
from .settings import ConsumerSettings


def _is_asked(column: OtherColumn) -> bool:
    return not (column.ignored or column.is_detail or names.is_bookkeeping(column.name))


def with_terms(entries: Entries, settings: ConsumerSettings) -> Entries:
    """A column of ticks for each term in a cell such as `Floral;Gritty`."""
    rows, others = entries.rows, dict(entries.others)
    # A bare * would take the comments too.
    named = matches(
        set(settings.questions.cata) - {"*"}, [column.name for column in others.values()]
    )
    for key, column in entries.others.items():
        found = question(column.name, rows[key]).type if _is_asked(column) else None
        if found == "terms" or (found == "text" and column.name in named):
            lists = terms_in(rows[key])
            spellings = {folded(term): term for own in lists.drop_nulls().reverse() for term in own}
            renamed, taken = (
                new_names(settings.rename.attribute, spellings.values()),
                {folded(c.name) for c in others.values()},
            )
            listed_here = lists.list.eval(cells.folded(pl.element()))
            merged: dict[str, pl.Series] = {}
            for spelling, term in sorted(spellings.items()):
                if spelling not in names.MISSING and not matches(settings.ignore, [term]):
                    name = renamed.get(term, term)
                    name += f" ({column.name})" * (folded(name) in taken)
                    ticked = listed_here.list.contains(
                        pl.select(cells.folded(pl.lit(term))).item()
                    ).fill_null(False)
                    merged[name] = ticked | merged.get(name, False)
            for n, (name, ticked) in enumerate(merged.items()):
                others[f"{key}_{n}"] = replace(column, header=f"{column.header}: {name}", name=name)
                rows = rows.with_columns(ticked.cast(int).cast(pl.String).alias(f"{key}_{n}"))
            del others[key]
    return replace(entries, rows=rows, others=others)


def with_ticks(entries: Entries, ticks: set[str], settings: ConsumerSettings) -> Entries:
    """Ticks as 1 and 0. Where only the ticks are written, an empty cell on a used ballot is a 0."""

    def as_number(text: pl.Expr, used: pl.Expr, name: str = "") -> pl.Expr:
        word = cells.word(text)
        ticked = word.is_in(TICKED) | (cells.folded(text) == folded(name))
        unsaid = text.is_null() & used & ~word.is_in(UNTICKED).any()
        return (
            pl.when(ticked)
            .then(pl.lit("1"))
            .when(word.is_in(UNTICKED) | unsaid)
            .then(pl.lit("0"))
            .otherwise(text)
        )

    asked = [key for key, column in entries.others.items() if _is_asked(column)]
    used = pl.any_horizontal(pl.lit(False), *(pl.col(key).is_not_null() for key in asked))
    wide = [
        as_number(pl.col(k), used, c.name).alias(k)
        for k, c in entries.others.items()
        if c.name in ticks
    ]
    renamed = new_names(settings.rename.attribute, entries.rows["attribute"].drop_nulls().unique())
    is_tick = pl.col("attribute").replace(renamed).is_in(list(ticks))
    long = (
        pl.when(is_tick)
        .then(as_number(pl.col("score"), pl.lit(True)).over("attribute"))
        .otherwise("score")
    )
    return replace(
        entries,
        rows=entries.rows.with_columns(
            *wide, score=long if entries.blocks_with["score"] else "score"
        ),
    )
