"""Settings that might fit files whose roles were not found, likeliest first."""

import re
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.ingest import cells, names, patterns
from dagster_taste.ingest.blocks import Block
from dagster_taste.ingest.contents import Contents
from dagster_taste.ingest.limits import HEADER_SEARCH_ROWS
from dagster_taste.settings import Layout, StudySettings

Lines = dict[str, Any]
"""Tables of study.toml."""

_FORMS = [
    "{} [{}]",
    "{} ({})",
    *(f"{{}}{mark}{{}}" for mark in (": ", " - ", " | ", "__", "_", ".", "-", ":", "/", " ")),
]


def proposals(contents: Contents, settings: StudySettings, tried: Layout) -> Iterator[Lines]:
    """`contents` were read with `settings`, which lack the patterns of `tried` if those failed."""
    block = max(contents.blocks, key=lambda block: len(block.rows) * len(block.headers))
    offered = contents.roles.offered(block.headers)
    labels = {
        c
        for role in ("panelist", "product", "session", "replicate", "position")
        for c in offered.get(role, [])
    }
    free = {
        column: text
        for column, text in block.headers.items()
        if column not in labels and column not in block.details
    }
    for key in ("headers", "paths"):
        if given := getattr(tried, key) != getattr(settings.layout, key) and getattr(tried, key):
            yield from ({"layout": {key: wider}} for wider in patterns.widened(given))
    if settings.kind is None or kinds.named(settings.kind).answer_column:
        yield from _answer_columns(block, free, settings.kind)
    absent = [role for role in ("product", "panelist") if role not in offered]
    sources = [list(_sources(role, block, free, contents, settings)) for role in absent]
    if len(absent) == 2:
        for pair in permutations(absent):
            yield from ({"layout": {"paths": each}} for each in _path_patterns(pair, contents))
            yield from ({"layout": {"headers": each}} for each in _header_patterns(pair, free))
    for chosen in sorted(
        product(*map(enumerate, sources)), key=lambda each: sum(n for n, _ in each)
    ):
        lines: Lines = {}
        for _, (table, key, value) in chosen:
            lines.setdefault(table, {})[key] = value
        if absent and len(
            {str(value) for table in lines.values() for value in table.values()}
        ) == len(absent):
            yield lines


def _answer_columns(block: Block, free: dict[str, str], kind: str | None) -> Iterator[Lines]:
    """A trial's answers, in one column or in several that hold the same few words."""
    top = block.rows.head(HEADER_SEARCH_ROWS)
    alike: dict[frozenset[str], list[str]] = {}
    marks = frozenset((*names.YES, *names.NO, *names.RIGHT, *names.WRONG))
    for column, text in free.items():
        said = frozenset(top.select(cells.word(pl.col(column))).to_series().drop_nulls())
        answered = said <= marks or top[column].count() > 0.9 * len(top)
        if answered and 0 < len(said) <= 4 and not names.is_bookkeeping(text):
            alike.setdefault(marks if said <= marks else said, []).append(text)
    for said, headers in alike.items():
        numbers = all(word.isdigit() for word in said)
        for role in ("correct",) * (said == marks) + ("choice", "answer") * (not numbers):
            lines: Lines = {"columns": {role: headers if len(headers) > 1 else headers[0]}}
            # Right and wrong answers fit several protocols, of which this offers the first.
            protocols = (
                k.names for k in kinds.registered() if k.answer_column == role and k.names[1:]
            )
            yield {"kind": next(protocols)[0]} | lines if role == "correct" and not kind else lines


def _sources(
    role: str, block: Block, free: dict[str, str], contents: Contents, settings: StudySettings
) -> Iterator[tuple[str, str, str]]:
    """Where one role may be: the table, the key and the value of a line."""
    in_headers = (
        []
        if settings.layout.headers
        else [
            *_header_patterns(("attribute", role), free),
            *_header_patterns((role, "attribute"), free),
        ]
    )
    for pattern in in_headers:
        if role == "product" and _names_products(pattern, free, contents):
            pattern = pattern.replace("{product}", "{position}")
        yield "layout", "headers", pattern
    top = block.rows.head(HEADER_SEARCH_ROWS)
    for column, text in block.headers.items():
        if (column in free or column in block.details) and _holds_labels(top[column], text):
            yield "columns", role, text
    if not settings.layout.paths:
        for pair in ((role, None), (None, role), (role,)):
            yield from (("layout", "paths", each) for each in _path_patterns(pair, contents))
    if len({each.grid.sheet for each in contents.blocks}) > 1:
        yield "columns", role, names.FILE_NAME
    alike = len({text[:3] for text in free.values()}) == 1
    if (alike or not in_headers) and not settings.layout.headers and len(free) > 1:
        yield "layout", "headers", f"{{{role}}}"
    if role == "panelist":
        yield "columns", role, names.EACH_ROW


def _holds_labels(values: pl.Series, header: str) -> bool:
    """Text that is no comment, or numbers that are named as codes or come equally often."""
    counts = values.drop_nulls().value_counts(name="uses")["uses"]
    if (
        len(counts) < 2
        or 2 * values.count() < len(values)
        or re.search("comment|remark|time|date", names.key(header))
    ):
        return False
    numeric = values.to_frame().select(cells.number(pl.first()).count()).item() == values.count()
    return (
        not numeric
        or (not names.may_be_attribute(header) and names.key(header) not in names.NOT_ATTRIBUTES)
        or (counts.n_unique() == 1 and counts[0] > 1)
    )


def _names_products(pattern: str, free: dict[str, str], contents: Contents) -> bool:
    """Whether columns such as `Sample 1` say which product the columns beside them are of."""
    try:
        found = patterns.split_all(pattern, free.values())
    except patterns.AmbiguousSplitError:
        return False
    headers = {text: labels["attribute"] for text, labels in found.items()}
    return bool(contents.roles.usual("product", headers))


def _header_patterns(roles: tuple[str, ...], free: dict[str, str]) -> list[str]:
    texts = [text for text in free.values() if names.key(text) not in names.NOT_ATTRIBUTES]
    slots = [f"{{{role}}}" for role in roles]
    return next(filter(None, (_crossing(form.format(*slots), texts) for form in _FORMS)), [])


def _path_patterns(roles: tuple[str | None, ...], contents: Contents) -> list[str]:
    """None stands for a part that is not needed."""
    paths = list({str(block.grid.place.with_suffix("")) for block in contents.blocks})
    slots = [f"{{{role or 'session'}}}" for role in roles]
    if len(slots) == 1:
        return slots if len(paths) > 1 and "/" not in "".join(paths) else []
    found = next(filter(None, (_crossing(form.format(*slots), paths, "/") for form in _FORMS)), [])
    return (
        [each.replace("{session}", "*") for each in found]
        if "session" in contents.offered
        else found
    )


def _crossing(pattern: str, texts: list[str], never: str = "\0") -> list[str]:
    """The pattern, if most texts fit it and its roles' labels come in most combinations."""
    try:
        found = patterns.split_all(pattern, texts, never).values()
    except patterns.AmbiguousSplitError:
        return list(patterns.widened(pattern))
    one, other = (len({labels[role] for labels in found}) for role in patterns.slots(pattern))
    crossed = (
        max(one, other) > 1
        and one * other <= 2 * len(found)
        and len(found) > max(one, other) - (min(one, other) == 1)
    )
    return [pattern] if crossed and 2 * len(found) > len(texts) else []
