"""All of a study's blocks as one frame of text, with columns matched by role and by name."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.blocks import Block, is_ragged, split_remarks
from dagster_taste.ingest.grids import CELLS, Grid
from dagster_taste.ingest.log import Log, Unreadable
from dagster_taste.ingest.roles import Roles
from dagster_taste.ingest.tables import data_blocks


@dataclass
class OtherColumn:
    """A column with no role. `name` is the header without an export's question number."""

    header: str
    name: str
    blocks: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Entries:
    """`rows` has `source_file`, `source_row`, `block`, `part` (the file's or sheet's name), a
    column for every role of the kind, and the keys of `others`, so that no header of a user's
    ever names a Polars column. `blocks_with` lists, by role, the blocks that fill it.
    """

    rows: pl.DataFrame
    others: dict[str, OtherColumn]
    blocks_with: dict[str, list[int]]
    sources: list[str]

    def has(self, role: str) -> pl.Expr:
        return pl.col("block").is_in(self.blocks_with[role])


@dataclass(frozen=True)
class RowFormat:
    """The roles that a kind reads, and how it makes them into tidy rows.

    Roles in `together` count only when all are present.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...]
    tidy: Callable[[Entries, Any, Log], pl.DataFrame]
    together: tuple[str, ...] = ()
    noun: str = "answers"

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.required, *self.optional, *self.together)


def gather(blocks: list[Block], row_format: RowFormat, roles: Roles, log: Log) -> Entries:
    blocks = data_blocks(blocks, row_format.required, row_format.noun, roles, log)
    blocks = _without_copies(blocks, roles, log)
    parts = _part_names([block.grid for block in blocks])
    others: dict[str, OtherColumn] = {}
    blocks_with: dict[str, list[int]] = {role: [] for role in row_format.roles}
    frames, remarks, ragged = [], [], []
    for number, block in enumerate(blocks):
        part = parts[block.grid.source]
        complete = set(row_format.together) <= set(roles.offered(block.headers))
        wanted = [role for role in row_format.roles if complete or role not in row_format.together]
        rows, aside = split_remarks(block, roles.offered(block.headers))
        remarks.append(block.located(aside.select("source_row")))
        slipped = rows.filter(is_ragged(block)).select("source_row", "width")
        ragged.append(block.located(slipped).with_columns(expected=block.header_width))
        rows = rows.filter(~is_ragged(block))
        filled = roles.assign(wanted, block.headers, rows, block.grid.source, log)
        _log_unnamed(block, rows, log)
        columns = {role: _label(found, part) for role, found in filled.items()}
        for role in filled:
            blocks_with[role].append(number)
        for column, other in _other_columns(block, filled, wanted, roles, log).items():
            key = "x" + names.folded(other.name).encode().hex()
            others.setdefault(key, other).blocks.append(number)
            columns[key] = pl.col(column)
        rows = rows.select("source_row", **columns, block=pl.lit(number), part=pl.lit(part))
        frames.append(block.located(rows))
    _log_odd_rows(pl.concat(remarks), pl.concat(ragged), log)
    every_role = pl.DataFrame(schema=dict.fromkeys(row_format.roles, pl.String))
    rows = pl.concat([every_role, *frames], how="diagonal")
    return Entries(rows, others, blocks_with, list(parts))


def _label(columns: list[str], part: str) -> pl.Expr:
    pieces = [pl.lit(part) if c == names.FILE_NAME else pl.col(c) for c in columns]
    return pl.concat_str(pieces, separator=" ")


def _without_copies(blocks: list[Block], roles: Roles, log: Log) -> list[Block]:
    if any(names.FILE_NAME in headers for headers in roles.given.values()):
        return blocks
    originals: dict[object, list[Grid]] = {}
    copies = set()
    grids = {block.grid.source: block.grid for block in blocks}
    # The shorter name is the original: "day2.csv", not "day2 - Copy.csv".
    for grid in sorted(grids.values(), key=lambda grid: len(grid.source)):
        text = grid.cells.select(CELLS)
        alike = originals.setdefault((len(text), text.hash_rows().sum()), [])
        original = next((g for g in alike if g.cells.select(CELLS).equals(text)), None)
        if original is None:
            alike.append(grid)
            continue
        copies.add(grid.source)
        message = f"{grid.source} is a copy of {original.source}, and counts once."
        log.add("duplicate_file", "note", message, grid.source)
    return [block for block in blocks if block.grid.source not in copies]


def _part_names(grids: list[Grid]) -> dict[str, str]:
    """The shortest way of naming files and sheets that tells them all apart."""
    sheets = Counter(grid.file for grid in {grid.source: grid for grid in grids}.values())
    short = {g.source: g.sheet if g.sheet and sheets[g.file] > 1 else g.file.stem for g in grids}
    distinct = len(set(map(names.folded, short.values()))) == len(short)
    return short if distinct else {source: source for source in short}


def _other_columns(
    block: Block, filled: dict[str, list[str]], wanted: list[str], roles: Roles, log: Log
) -> dict[str, OtherColumn]:
    headers = dict(block.headers)
    for role in wanted:
        for column in roles.usual(role, block.headers):
            if column not in filled[role] and column in headers:
                log.took(headers.pop(column), "left out", f"another column is the {role}")
    used = {column for columns in filled.values() for column in columns}
    headers = {column: text for column, text in headers.items() if column not in used}
    short = Counter(names.folded(names.without_question(text)) for text in headers.values())
    full = Counter(map(names.folded, headers.values()))
    others = {}
    for column, text in headers.items():
        if full[names.folded(text)] > 1 and not names.is_bookkeeping(text):
            message = (
                f"{block.grid.source}, row {block.header_row} has more than one column called "
                f"{text}. Give each a name of its own."
            )
            raise Unreadable("repeated_header", message, block.grid.source, block.header_row)
        name = names.without_question(text)
        others[column] = OtherColumn(text, name if short[names.folded(name)] == 1 else text)
    return others


def _log_unnamed(block: Block, rows: pl.DataFrame, log: Log) -> None:
    for place, column in enumerate(rows.select(CELLS), start=1):
        if column.name in block.headers or not column.count():
            continue
        log.took(f"(column {place})", "left out", "it has no header")
        row_names = place == 1 and column.n_unique() == len(column)
        if not row_names and rows.select(cells.number(pl.col(column.name)).count()).item():
            message = (
                f"Column {place} of {block.grid.source} holds numbers but has no header, and is "
                "left out. Give it a header to have it read."
            )
            log.add("unnamed_column", "warning", message, block.grid.source)


def _log_odd_rows(remarks: pl.DataFrame, ragged: pl.DataFrame, log: Log) -> None:
    problem = "Rows that hold a remark or a summary are not read"
    log.add_rows("remark_rows", "note", remarks, problem, "Nothing needs doing.")
    log.add_rows(
        "ragged_row",
        "error",
        ragged,
        "A row does not fit its header",
        "The file may be cut off, or a cell may hold the separator: export it again.",
        lambda row: (
            f" is {'shorter' if row['width'] < row['expected'] else 'longer'} than the header "
            f"({row['width']} cells for {row['expected']})"
        ),
    )
