"""Tests of kinds that are not analysed. They are refused as that, not misread as another kind."""

import re
from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.log import quoted
from dagster_taste.study import listed

_PILE = re.compile(r"(group|groupe|gruppe|pile|cluster|sort|sorting)(number|no|nr|id)?")
_AXIS = re.compile(r"(?i)((?:pos|coord)\w*?[\W_]*)?([xy])([\W_].*|\d*|pos\w*|coord\w*)")
_SECOND = re.compile(r"(?i)(time|sec\w*|t)?[\W_]*(\d+(?:\.\d+)?)\s*(s|sec|ms)?")
_CLOCK = re.compile(r"time|secs?|seconds?|elapsed(time)?|time(s|sec|ms|seconds|point)")
_TEMPORAL = "a temporal test, such as TDS or TCATA"


def refuse_unsupported(contents: Contents) -> None:
    block = contents.fullest
    if {"product_a", "correct", "chosen"} & contents.offered:
        return
    for test, sign in _signs(contents):
        raise block.unreadable("unsupported_kind", test=test, sign=sign)


def _signs(contents: Contents) -> Iterator[tuple[str, str]]:
    block = contents.fullest
    offered = contents.roles.offered(block.headers)
    roles = ("panelist", "session", "replicate", "position", "product", "attribute")
    labels = [c for role in roles for c in offered.get(role, [])]
    asked = {
        c: x for c, x in block.headers.items() if c not in labels and not names.is_bookkeeping(x)
    }
    asked = {c: x for c, x in asked.items() if not names.is_unnamed(x)}
    served = {"panelist", "product"} <= set(offered)
    moments = [fit for text in asked.values() if (fit := _SECOND.fullmatch(text))]
    steps = {round(float(b[2]) - float(a[2]), 6) for a, b in pairwise(moments)}
    # Attributes may be numbered too, but from 1.
    timed = any(len(x[1] or "") > 1 or (served and (x[3] or not float(x[2]))) for x in moments)
    if len(moments) >= 4 and len(steps) == 1 and timed:
        yield _TEMPORAL, f"it has columns for {listed((fit[0] for fit in moments), 3)}"
    for column, text in block.headers.items():
        if served and _CLOCK.fullmatch(names.key(text)) and "time" not in contents.roles.given:
            ticks = cells.number(pl.col(column)).drop_nulls().n_unique()
            each = block.rows.group_by(labels).agg(ticks=ticks)["ticks"]
            if 2 * each.ge(8).sum() > len(each):
                yield _TEMPORAL, f"each serving has many of {text}"
    questions = contents.sample["attribute"].unique().to_list() or list(asked.values())
    axes = {name: fit[2].lower() for name in questions if (fit := _AXIS.fullmatch(name))}
    paired = len(axes) == 2 * [*axes.values()].count("x") >= max(2, len(questions) / 2)
    if paired and (served or (len(axes) > 4 and "panelist" not in offered)):
        yield "napping, or projective mapping", f"{listed(sorted(axes), 4)} are places"
    for name in (name for name in questions if served and _PILE.fullmatch(names.key(name))):
        own = contents.sample.filter(attribute=name)
        # People's own groups, unlike those of a design, differ within a person and a product.
        if all(
            own.n_unique([by, "text"]) > 1.5 * own[by].n_unique() for by in ("panelist", "product")
        ):
            yield "a sorting task", f"{quoted(name)} numbers each person's piles"
    if re.search(r"(?i)sorting", block.grid.source):
        yield "a sorting task", "its name says so"
    if len(questions) == 1 and _numbers_piles(contents.sample):
        yield "a sorting task", "each person numbers the products from 1 up, in their own piles"


def _numbers_piles(sample: pl.DataFrame) -> bool:
    """Nearly everybody uses every number from 1 up, each for several products.

    Ratings do so too, but then most people reach the same top, and agree on what is high.
    """
    value = pl.col("value")
    values = sample.with_columns(value=cells.number(pl.col("text"))).drop_nulls("value")
    people = values.group_by("panelist").agg(
        piles=(value == value.rank("dense")).all() & (3 * value.max() <= 2 * pl.len()),
        first=(value.first() == 1) & (value.diff() < 0).any() & (value.cum_max().diff() < 2).all(),
        top=value.max(),
        n=pl.len(),
    )
    if len(people) < 5 or people.select((pl.mean("piles") < 0.9) | (pl.median("n") < 6)).item():
        return False
    own_count = pl.col("top").unique_counts().max() < 0.6 * pl.len()
    return people.select(own_count | (pl.mean("first") > 0.9)).item()
