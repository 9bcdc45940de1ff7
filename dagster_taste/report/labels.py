"""Names as sentences and charts show them. The tables keep the files' own."""

import re
from dataclasses import fields, is_dataclass, replace
from itertools import takewhile
from typing import Any, TypeVar

import polars as pl

from dagster_taste.report.page import Tables

Shown = TypeVar("Shown")


def with_named_products(tables: Tables) -> Tables:
    """In a sentence, a bare 1 would read as a figure."""
    named = pl.col("^product(_[ab])?$").str.replace(r"^(\d\d?)$", "Product $1")
    return {name: rows.with_columns(named) if len(rows) else rows for name, rows in tables.items()}


def shared_suffix(tables: Tables) -> str:
    """What all of three or more attributes end in, from a dash, a colon or a bracket on."""
    names = tables["scores"]["attribute"].drop_nulls().unique().to_list()
    letters = takewhile(lambda own: len(set(own)) == 1, zip(*map(reversed, names), strict=False))
    ending = "".join(own[0] for own in letters)[::-1]
    found = re.search(r"( [-–] |: | [(\[]).{3,}", ending)
    distinct = found and len({name.replace(found[0], "") for name in names} - {""})
    return found[0] if found and distinct == len(names) > 2 else ""


def without(suffix: str, part: Shown) -> Shown:
    """Any part of a page, with the suffix taken out of all its text."""
    return _without(suffix, part) if suffix else part


def _without(suffix: str, part: Any) -> Any:
    if isinstance(part, str):
        short = type(part)(part.replace(suffix, ""))
        if type(part) is not str:
            vars(short).update(_without(suffix, vars(part)))
        return short
    if isinstance(part, pl.DataFrame):
        texts = pl.col([n for n, dtype in part.schema.items() if dtype in (pl.String, pl.Enum)])
        return part.with_columns(texts.cast(pl.String).str.replace_all(suffix, "", literal=True))
    if isinstance(part, dict):
        return {key: _without(suffix, value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        items = [_without(suffix, each) for each in part]
        return getattr(type(part), "_make", type(part))(items)
    if is_dataclass(part) and not isinstance(part, type):
        return replace(
            part, **{f.name: _without(suffix, getattr(part, f.name)) for f in fields(part)}
        )
    return part
