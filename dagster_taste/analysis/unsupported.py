"""Tests of kinds that are not analysed. They are refused as that, not misread as another kind."""

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.contents import Contents
from dagster_taste.ingest.limits import HEADER_SEARCH_ROWS
from dagster_taste.ingest.log import Unreadable, quoted

_VOTES = {
    "an in/out test": [
        ("in", "out"),
        ("pass", "fail"),
        ("accept", "reject"),
        ("go", "no go"),
        ("ok", "not ok"),
    ],
    "an A/not-A test": [
        ("a", "not a"),
        ("a", "not-a"),
        ("a", "nota"),
        ("a", "not_a"),
        ("a", "non-a"),
    ],
}


def refuse_unsupported(contents: Contents) -> None:
    block = contents.fullest
    offered = contents.roles.offered(block.headers)
    if {"product_a", "correct"} & set(offered):
        return
    labels = {
        c
        for role in ("panelist", "session", "replicate", "position")
        for c in offered.get(role, [])
    }
    columns = [
        c for c, text in block.headers.items() if c not in labels and not names.is_bookkeeping(text)
    ]
    top = block.rows.head(HEADER_SEARCH_ROWS).select(
        cells.word(pl.col(column)) for column in columns
    )
    words = {column: set(top[column].drop_nulls()) - set(names.MISSING) for column in columns}
    scored = [
        c
        for c in columns
        if c not in offered.get("product", [])
        and len(words[c]) > 1
        and 2 * top.select(cells.number(pl.col(c)).count()).item() > len(top)
    ]
    if len(scored) > 1:
        return
    source = block.grid.source
    for test, pairs in _VOTES.items():
        for column in columns:
            if not scored and any(
                set(pair) <= words[column] and len(words[column]) < 5 for pair in pairs
            ):
                message = (
                    f"{source} holds {test}: the column {quoted(block.headers[column])} says "
                    f"{' or '.join(map(quoted, sorted(words[column])))}. dagster-taste does not "
                    "analyse this kind of test."
                )
                raise Unreadable("unsupported_kind", message, source, block.header_row)
