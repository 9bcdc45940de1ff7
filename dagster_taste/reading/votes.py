"""Files in which each row is one person's two-way vote on one sample."""

from collections.abc import Collection

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.limits import HEADER_SEARCH_ROWS

VOTE_NAMES = names.words("answer response vote verdict decision result judgement inout anota")


def holds_votes(contents: Contents, words: Collection[str], telling: Collection[str]) -> bool:
    """Whether a column has little but these words, some of them `telling`, and none has scores."""
    block = contents.fullest
    if {"product_a", "correct", "score"} & contents.offered or len(block.headers) > 16:
        return False
    offered = contents.roles.offered(block.headers)
    labels = {c for role, own in offered.items() if role not in ("answer", "choice") for c in own}
    asked = [c for c, x in block.headers.items() if c not in labels and not names.is_bookkeeping(x)]
    top = block.rows.head(HEADER_SEARCH_ROWS).select(cells.word(pl.col(c)) for c in asked)
    if any(
        2 * count > len(top)
        for row in top.select(cells.number(pl.all()).count()).rows()
        for count in row
    ):
        return False
    said = (block.rows.select(cells.word(pl.col(c))).to_series().drop_nulls() for c in asked)
    return any(
        own.is_in(list(telling)).any() and 5 * own.is_in(list(words)).sum() >= 4 * len(own)
        for own in said
    )
