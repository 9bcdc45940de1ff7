"""The tables within a grid, apart from titles, preambles and footers."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from dagster_taste.ingest import cells, headers, names
from dagster_taste.ingest.grids import CELLS, Grid
from dagster_taste.ingest.limits import HEADER_SEARCH_ROWS
from dagster_taste.ingest.log import Log
from dagster_taste.ingest.roles import Roles
from dagster_taste.study import listed

_FILLED = pl.sum_horizontal(CELLS.is_not_null())
_FIRST_CELL = pl.coalesce(CELLS)
_AFTER_GAP = pl.col("source_row").diff().fill_null(1) > 1


@dataclass(frozen=True)
class Block:
    """A header and the rows under it. `headers` is keyed by the columns of `rows`."""

    grid: Grid
    header_row: int
    header_width: int
    headers: dict[str, str]
    rows: pl.DataFrame

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(source_file=pl.lit(self.grid.source))

    def shown_headers(self) -> str:
        """The headers for a message. Findings are stored, so an e-mail address is withheld."""
        return listed((text[:60] for text in self.headers.values() if "@" not in text), 40)


def find_blocks(grid: Grid, roles: Roles, log: Log) -> list[Block]:
    """One block for each time that the header appears."""
    if grid.cells.is_empty():
        return []
    starts = _header_indices(grid.cells, roles)
    preamble = grid.cells.head(starts[0])
    if holds_numbers(preamble):
        message = (
            f"{grid.source} has rows of numbers above the header in row "
            f"{grid.cells['source_row'][starts[0]]}, which are not read. If they are scores, "
            "give them the same header."
        )
        log.add("rows_above_header", "warning", message, grid.source)
    blocks = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        header = grid.cells.row(start, named=True)
        row, width = header.pop("source_row"), header.pop("width")
        body = grid.cells[start + 1 : end]
        if end is not None and len(preamble):
            body = _before_next_preamble(body, preamble)
        named = headers.texts(header)
        if len(body) and headers.continues(header, below := _row(body, 0), roles):
            named, body = headers.joined(header, below), body[1:]
        elif start and grid.cells["source_row"][start - 1] == row - 1 and start <= starts[0] + 1:
            named = headers.qualified(_row(grid.cells, start - 1), named)
        blocks.append(Block(grid, row, width, named, body))
    return [block for block in blocks if len(block.rows)] or blocks[:1]


def _row(rows: pl.DataFrame, index: int) -> headers.Row:
    return rows.slice(index, 1).select(CELLS).row(0, named=True)


def holds_numbers(rows: pl.DataFrame) -> bool:
    """Whether these rows look like scores rather than notes or a list of samples."""
    numbers = pl.sum_horizontal(cells.number(CELLS).is_not_null())
    return len(rows.head(HEADER_SEARCH_ROWS).filter(numbers >= 3)) >= 3


def _header_indices(grid: pl.DataFrame, roles: Roles) -> list[int]:
    def likeness(row: tuple[Any, ...]) -> tuple[int, int]:
        words = {text for text in row if text and any(map(str.isalpha, text))}
        # Past two roles the wider row wins, since a preamble may list the serving plan.
        return min(sum(map(roles.knows, words)), 2), len(words)

    top = grid.head(HEADER_SEARCH_ROWS).select(CELLS).rows()
    header = max(top, key=likeness)
    known = {text.lower() for text in header if text and roles.knows(text)}
    if not known:
        return [top.index(header)]
    if known <= {*names.RIGHT, *names.SAME, *names.DIFFERENT}:
        # "Correct" is an answer as well as a header, so only the whole header is a repeat.
        known = {text.lower() for text in header if text}
        if len(known) == 1:
            return [top.index(header)]
    lower = grid.select(CELLS.str.to_lowercase())
    repeats = pl.all_horizontal(pl.any_horizontal(pl.all() == pl.lit(text)) for text in known)
    return lower.select(repeats.arg_true()).to_series().to_list() or [top.index(header)]


def _before_next_preamble(body: pl.DataFrame, preamble: pl.DataFrame) -> pl.DataFrame:
    """Stacked exports repeat their preamble, which starts as the file does."""
    opening = preamble.head(1).select(CELLS)
    same_row = pl.all_horizontal(pl.col(c.name).eq_missing(pl.lit(c[0])) for c in opening)
    first, filled = opening.select(first=_FIRST_CELL, filled=_FILLED).row(0)
    same_start = _AFTER_GAP & _FIRST_CELL.eq(pl.lit(first)) & _FILLED.eq(filled)
    return body.filter((same_row | same_start).cum_sum() == 0)


def split_remarks(block: Block, filled: dict[str, list[str]]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A block's data, and its rows that are subtitles, footers or summaries."""
    rows = block.rows
    lone = _FILLED == 1
    seen = pl.any_horizontal(
        pl.col(column).is_in(pl.col(column).filter(~lone).implode()).fill_null(False)
        for column in block.headers
    )
    # In a narrow trial file, one filled cell can be a whole answer or a taster with no choice.
    narrow = "product" not in filled and len(filled) < 3
    apart = (_AFTER_GAP | (pl.col("width") < block.header_width)) if narrow else pl.lit(True)
    remark = lone & ~seen & apart & pl.lit(len(block.headers) > 1)

    # "SD" and "Max" are people too, so they count only on a row that lacks a label.
    roles = ("panelist", "product") if "product" in filled else ("product_a", "product_b")
    labels = [c for role in roles for c in filled.get(role, []) if c in rows]
    if labels:
        unlabelled = pl.any_horizontal(pl.col(labels).is_null())
        subtotal = _caption(_FIRST_CELL).str.contains(rf" ({'|'.join(names.SUMMARIES)})$")
        caption = _says(_FIRST_CELL, names.SUMMARIES + names.SPREADS) | subtotal.fill_null(False)
        remark |= unlabelled & caption
    for role in ("panelist", "product", "session", "replicate"):
        for column in filled.get(role, []):
            if column in rows:
                remark |= pl.col(column).is_in(_captions(rows[column], role)).fill_null(False)
    is_remark = rows.select(remark).to_series()
    return rows.filter(~is_remark), rows.filter(is_remark)


def _caption(text: pl.Expr) -> pl.Expr:
    return cells.folded(text).str.replace_all("[.:]", "")


def _says(text: pl.Expr, words: tuple[str, ...]) -> pl.Expr:
    return _caption(text).is_in(words).fill_null(False)


def _captions(labels: pl.Series, role: str) -> list[str]:
    """The labels that head a row of means, and those like SD that first appear after one."""
    # Total is a brand of yoghurt and of cereal.
    summary = _says(pl.first(), names.MEANS if role == "product" else names.SUMMARIES)
    spread = _says(pl.first(), names.SPREADS) & (summary.cum_sum() > 0)
    distinct = labels.unique(maintain_order=True).to_frame()
    return distinct.filter(summary | spread).to_series().to_list()


def is_ragged(block: Block) -> pl.Expr:
    """Rows whose cells may have slipped. Exports do leave off an empty comment at the end."""
    needed = [int(c[1:]) for c, text in block.headers.items() if not names.is_bookkeeping(text)]
    beyond = block.rows.select(CELLS).columns[block.header_width :]
    overflows = pl.any_horizontal(pl.lit(False), *(pl.col(c).is_not_null() for c in beyond))
    return (pl.col("width") <= max(needed, default=0)) | overflows
