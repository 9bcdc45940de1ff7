"""Cutting one source, such as a growing log, into the parts that `split` makes studies of."""

import datetime
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.blocks import FILLED, Block
from dagster_taste.reading.grids import CELLS
from dagster_taste.reading.log import Log, Unreadable, quoted, quoted_list
from dagster_taste.reading.names import FILE, SHEET
from dagster_taste.reading.roles import Roles
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.reading.tables import is_named_summary
from dagster_taste.settings import StudySettings
from dagster_taste.text.addresses import without_domains
from dagster_taste.text.dates import readings
from dagster_taste.text.spelling import folded, natural

_MOST_PARTS = 5_000
Value = str | datetime.date


@dataclass(frozen=True)
class Part:
    values: tuple[Value, ...]
    """One for each name in `split`."""
    blocks: list[Block]

    @property
    def label(self) -> str:
        return " ".join(map(str, self.values))

    @property
    def date(self) -> datetime.date | None:
        return next((value for value in self.values if not isinstance(value, str)), None)

    @property
    def series(self) -> str | None:
        """What the parts of other days share with it, such as their product."""
        return " ".join(value for value in self.values if isinstance(value, str)) or None

    @cached_property
    def checksum(self) -> str:
        """Of its own cells. The rows of other parts move it in the file, and change nothing."""
        digest = hashlib.sha256()
        for block in self.blocks:
            own = block.rows.select(*block.headers, pl.col("width") > block.header_width)
            about = block.grid.source, *block.headers.values()
            digest.update(repr([about, own.rows()]).encode())
        return digest.hexdigest()


def parts_of(blocks: list[Block], settings: StudySettings, roles: Roles, log: Log) -> list[Part]:
    """In order of date. Rows that belong to no part are an error in the `log`."""
    split = settings.split or []
    tables = [(b, _labels(b, settings, roles)) for b in _tables(blocks, settings, roles, log)]
    values = [
        _values((label for _, own in tables for label in own[:, n]), name, settings)
        for n, name in enumerate(split)
    ]
    found: dict[tuple[Value, ...], list[Block]] = defaultdict(list)
    unplaced = []
    for block, labels in tables:
        rows: dict[tuple[Value | None, ...], list[int]] = defaultdict(list)
        for index, row in enumerate(labels.iter_rows()):
            rows[tuple(map(dict.get, values, row))].append(index)
        if len(found) + len(rows) > _MOST_PARTS:
            raise Unreadable("too_large.parts", file=SETTINGS_FILE, limit=_MOST_PARTS)
        for key, indices in rows.items():
            own = block.rows[indices]
            if None in key:
                unplaced.append(block.located(own.filter(~_is_remark())))
            else:
                # Each has one spelling of its date, with no time of day to make sittings of.
                own = own.with_columns(
                    pl.lit(str(value)).alias(column)
                    for name, value in zip(split, key, strict=True)
                    if isinstance(value, datetime.date) and (column := _column(block, name))
                )
                grid = replace(block.grid, cells=own)
                found[key].append(replace(block, grid=grid, rows=own))  # type: ignore[index]
    if unplaced:
        lost = pl.concat(unplaced, how="diagonal")
        log.add_rows("unplaced_rows", lost, columns=" or ".join(split))
    parts = [Part(key, own) for key, own in found.items()]
    parts.sort(key=lambda part: (part.date or datetime.date.min, natural(part.label)))
    return _without_unasked_columns(parts)


def _tables(blocks: list[Block], settings: StudySettings, roles: Roles, log: Log) -> list[Block]:
    """Those that hold data. Each must have the columns that `split` names."""
    columns = [name for name in settings.split or [] if folded(name) not in (SHEET, FILE)]
    kept, chosen = [], bool(settings.layout.sheets)
    for block in (block for block in blocks if len(block.rows)):
        absent = [name for name in columns if not _column(block, name)]
        offered = roles.offered(block.headers)
        holds_data = "panelist" in offered or (block.looks_like_data(roles) and not absent)
        if block.grid.sheet and not chosen and (is_named_summary(block) or not holds_data):
            log.add("no_table.no_answers", file=block.grid.source)
        elif absent:
            skip = {"layout": {"skip": [*settings.layout.skip, block.grid.file]}}
            raise block.unreadable(
                "bad_settings.split_column",
                ("If that file holds no answers", skip),
                names=quoted_list(absent),
                headers=block.shown_headers(),
            )
        else:
            kept.append(block)
    if not kept:
        raise Unreadable("no_data.nothing_to_split")
    return kept


def _column(block: Block, name: str) -> str | None:
    return next((c for c, header in block.headers.items() if folded(header) == folded(name)), None)


def _labels(block: Block, settings: StudySettings, roles: Roles) -> pl.DataFrame:
    """For each row, its cell under each name in `split`."""
    fill_down, offered = settings.layout.fill_down, roles.offered(block.headers)
    file = block.grid.file.rpartition(".")[0]
    named = {SHEET: block.grid.sheet or file, FILE: file}
    labels = []
    for name in settings.split or []:
        if (column := _column(block, name)) is None:
            labels.append(pl.repeat(named[folded(name)], pl.len()))
        elif "split" in fill_down or any(column in offered.get(role, ()) for role in fill_down):
            labels.append(pl.col(column).forward_fill())
        else:
            labels.append(pl.col(column))
    return block.rows.select(label.alias(str(n)) for n, label in enumerate(labels))


def _values(labels: Iterable[str | None], name: str, settings: StudySettings) -> dict[str, Value]:
    """What each label stands for: a date, or else its first spelling."""
    texts = [label for label in dict.fromkeys(labels) if label]
    days = days_of(texts)
    if 2 * len(days[0]) <= len(texts):
        first = {folded(text): " ".join(without_domains(text).split()) for text in texts[::-1]}
        return {text: first[folded(text)] for text in texts}
    if settings.day_first is not None:
        return dict(days_of(texts, settings.day_first)[0])
    if doubtful := [text for text in texts if days[0].get(text) != days[-1].get(text)]:
        options = ("If it is the day", {"day_first": True}), ("If not", {"day_first": False})
        raise Unreadable("ambiguous_split_date", *options, column=name, date=quoted(doubtful[0]))
    return dict(days[0])


def days_of(texts: list[str], day_first: bool | None = None) -> list[Mapping[str, datetime.date]]:
    """The readings of dates that may have a time of day after them, as a form's do."""
    bare = {text: re.sub(r"[ T]\d\d?:\d\d.*$", "", text) for text in texts}
    found = readings(set(bare.values()), day_first)
    return [{text: dates[day] for text, day in bare.items() if day in dates} for dates in found]


def _is_remark() -> pl.Expr:
    summary = pl.any_horizontal(cells.word(CELLS).is_in(names.SUMMARIES)).fill_null(False)
    return (FILLED < 2) | summary


def _without_unasked_columns(parts: list[Part]) -> list[Part]:
    """An empty column is a gap only in a series that has used it. It may be another product's."""
    asked: dict[str | None, set[str]] = defaultdict(set)
    filled = [
        {folded(text) for b in part.blocks for c, text in b.headers.items() if b.rows[c].count()}
        for part in parts
    ]
    trimmed = []
    for part, own in zip(parts, filled, strict=True):
        asked[part.series] |= own
        blocks = [
            replace(
                b, headers={c: x for c, x in b.headers.items() if folded(x) in asked[part.series]}
            )
            for b in part.blocks
        ]
        trimmed.append(replace(part, blocks=blocks))
    return trimmed
