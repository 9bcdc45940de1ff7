"""The tables within a grid, apart from titles and preambles."""

import statistics
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from dagster_taste.reading import cells, headers, names
from dagster_taste.reading.grids import CELLS, Grid
from dagster_taste.reading.limits import HEADER_SEARCH_ROWS
from dagster_taste.reading.log import Log, Option, Unreadable
from dagster_taste.reading.roles import Roles
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded

FILLED = pl.sum_horizontal(CELLS.is_not_null())
FIRST_CELL = pl.coalesce(CELLS)
AFTER_GAP = pl.col("source_row").diff().fill_null(1) > 1


@dataclass(frozen=True)
class Block:
    """A header and the rows under it. `headers` is keyed by the columns of `rows`."""

    grid: Grid
    header_row: int
    header_width: int
    headers: dict[str, str]
    rows: pl.DataFrame
    details: frozenset[str] = frozenset()
    """The columns that a layout repeats for each product or panelist in the headers."""
    set_aside: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Rows that are not read, by the rule that reports them."""

    def located(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(source_file=pl.lit(self.grid.source))

    def shown_headers(self) -> str:
        return listed((text[:60] for text in self.headers.values()), 40)

    def has_numbers(self, column: str) -> bool:
        return self.rows.select(cells.number(pl.col(column)).count()).item() > 0

    def with_column(self, header: str, values: pl.Expr) -> Self:
        column = f"m{len(self.rows.columns)}"
        rows = self.rows.with_columns(values.alias(column))
        return replace(self, headers=self.headers | {column: header}, rows=rows)

    def without(self, rule: str, which: pl.Expr, **noted: pl.Expr) -> Self:
        """The block with some rows set aside."""
        chosen = self.rows.with_columns(which.fill_null(False).alias("chosen"))["chosen"]
        if not chosen.any():
            return self
        aside = self.located(self.rows.filter(chosen).select("source_row", **noted))
        aside = pl.concat([self.set_aside.get(rule, aside.clear()), aside]).unique()
        return replace(
            self, rows=self.rows.filter(~chosen), set_aside=self.set_aside | {rule: aside}
        )

    def looks_like_data(self, roles: Roles) -> bool:
        """Rather than like notes or a list of samples."""
        numbers = pl.sum_horizontal(cells.number(CELLS).is_not_null())
        scored = len(self.rows.head(HEADER_SEARCH_ROWS).filter(numbers >= 3)) >= 3
        return scored or len(roles.offered(self.headers)) > 1

    def unreadable(self, rule: str, *options: Option, **values: Any) -> Unreadable:
        """An error that points at the header."""
        return Unreadable(rule, *options, file=self.grid.source, row=self.header_row, **values)

    def repeated_header(self, header: str, settings: StudySettings) -> Unreadable:
        own = [c for c, text in self.headers.items() if folded(text) == folded(header)]
        numbered = {names.unnamed(int(c[1:]) + 1): f"{header} {n}" for n, c in enumerate(own, 1)}
        return self.unreadable(
            "repeated_header.attribute",
            ("To name them by their places", {"rename": {"attribute": numbered}}),
            ("If they are not needed", {"ignore": [*settings.ignore, header]}),
            header=header,
        )


def find_blocks(grid: Grid, roles: Roles, log: Log) -> list[Block]:
    """One block for each time that the header appears."""
    if grid.cells.is_empty():
        return []
    starts = _header_indices(grid.cells, roles)
    preamble = grid.cells.head(starts[0])
    blocks = []
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        header = grid.cells.row(start, named=True)
        row, width = header.pop("source_row"), header.pop("width")
        body = grid.cells[start + 1 : end]
        if end is not None and len(preamble):
            body = _before_next_preamble(body, preamble)
        header, width = _with_row_names(header, width, body, roles)
        named = headers.texts(header)
        if questions := headers.question_rows(header, body):
            body = body[questions:]
        elif len(body) and headers.continues(header, below := _row(body, 0), roles):
            named, body = headers.joined(header, below), body[1:]
        elif start and grid.cells["source_row"][start - 1] == row - 1:
            named = headers.under(_row(grid.cells, start - 1), named, roles)
        named = {
            column: named[column]
            if column in named and not roles.is_by_place(place)
            else names.unnamed(place)
            for place, column in enumerate(header, 1)
            if column in named or (place <= width and body[column].count())
        }
        blocks.append(Block(grid, row, width, named, body))
    blocks = [block for block in blocks if len(block.rows)] or blocks[:1]
    _refuse_data_above(_without_own_tables(preamble, roles), blocks[0], log)
    return blocks


def attributes_named_like_products(blocks: list[Block]) -> list[str]:
    """Headers such as Cheese or Coffee that hold scores. A product's numbers come equally often."""
    columns: dict[str, list[pl.Series]] = {}
    for block in blocks:
        for column, text in block.headers.items():
            if names.key(text) in names.OTHER_PRODUCT_NAMES and not names.is_bookkeeping(text):
                columns.setdefault(text, []).append(block.rows[column].rename("text"))
    found = []
    for text, parts in columns.items():
        uses = pl.concat(parts).drop_nulls().value_counts()
        numeric = cells.number(pl.col("text")).abs().lt(100).sum() > pl.len() / 2
        uneven = (pl.max("count") > 1.5 * pl.min("count")) | (pl.max("count") < 3)
        if uses.select(numeric & uneven).item():
            found.append(text)
    return found


def _with_row_names(
    header: headers.Row, width: int, body: pl.DataFrame, roles: Roles
) -> tuple[headers.Row, int]:
    """R writes no header over its rows' names, so the header is one cell short."""
    # Otherwise it may be the last column, of comments, that lacks a header.
    scored = cells.number(pl.col(body.columns[-1])).is_not_null().mean() > 0.8
    scored &= not roles.knows(header["c0"] or "")
    named = (pl.col("width") == width + 1).all() & (
        pl.col("c0").drop_nulls().n_unique() == pl.len()
    )
    # A separator at the end of every row makes them longer too.
    first = cells.number(pl.col("c0"))
    numbered = (first.diff() > 0).all() & first.is_not_null().all()
    if len(body) > 2 and body.select(named & (numbered | scored)).item():
        return dict(zip(header, [None, *header.values()], strict=False)), width + 1
    return header, width


def _row(rows: pl.DataFrame, index: int) -> headers.Row:
    return rows.slice(index, 1).select(CELLS).row(0, named=True)


def _header_indices(grid: pl.DataFrame, roles: Roles) -> list[int]:
    top = grid.head(HEADER_SEARCH_ROWS).select(CELLS).rows()
    index = _likeliest_header(top, roles)
    known = {text.lower() for text in top[index] if text and roles.knows(text)}
    # "Correct" is an answer as well as a header, so only the whole header is a repeat.
    if len(known) < 2 or known <= {*names.RIGHT, *names.SAME, *names.DIFFERENT}:
        known = {text.lower() for text in top[index] if text}
        if len(known) == 1 or not any(map(str.isalpha, "".join(known))):
            return [index]
        return _repeats(grid, dict(zip(grid.select(CELLS).columns, top[index], strict=True)))
    lower = grid.select(CELLS.str.to_lowercase())
    repeats = pl.all_horizontal(pl.any_horizontal(pl.all() == pl.lit(text)) for text in known)
    return lower.select(repeats.arg_true()).to_series().to_list() or [index]


def _repeats(grid: pl.DataFrame, header: headers.Row) -> list[int]:
    same = (
        pl.col(c).str.to_lowercase() == pl.lit(text).str.to_lowercase()
        for c, text in header.items()
        if text
    )
    return grid.select(pl.all_horizontal(same).fill_null(False).arg_true()).to_series().to_list()


def _likeliest_header(top: list[tuple[str | None, ...]], roles: Roles) -> int:
    """The row that names two roles or, failing that, the first that is as full as the table."""
    sizes = [sum(text is not None for text in row) for row in top]
    uses = Counter(use for row in dict.fromkeys(top) for use in enumerate(row))
    usual, fullest, likeness = statistics.median(sizes), 0, {}
    for index, (row, size) in enumerate(zip(top, sizes, strict=True)):
        words = {text for text in row if text and any(map(str.isalpha, text))}
        known = sum(map(roles.knows, words))
        # A product may be called N or Wine, but then its name comes again.
        unique = len(words) == size and all(uses[use] == 1 for use in enumerate(row) if use[1])
        if known > 1 or size > fullest or (known and unique):
            # Past two roles the wider row wins, since a preamble may list the serving plan.
            likeness[index] = known > 1, 2 * size > usual, known > 0, size + len(words)
        fullest = max(fullest, size + (row[0] is None))
    return max(likeness, key=likeness.__getitem__)


def _before_next_preamble(body: pl.DataFrame, preamble: pl.DataFrame) -> pl.DataFrame:
    """Stacked exports repeat their preamble, from its first row or from one that follows a gap."""
    starts = []
    worded = pl.sum_horizontal(cells.number(CELLS).is_not_null()) == 0
    openings = preamble.filter((AFTER_GAP & worded) | (pl.int_range(pl.len()) == 0)).head(10)
    for opening in openings.select(CELLS).iter_slices(1):
        first, filled = opening.select(first=FIRST_CELL, filled=FILLED).row(0)
        starts += [
            pl.all_horizontal(pl.col(c.name).eq_missing(pl.lit(c[0])) for c in opening),
            AFTER_GAP & FIRST_CELL.eq(pl.lit(first)) & FILLED.eq(filled),
        ]
    return body.filter(pl.any_horizontal(starts).cum_sum() == 0)


def _without_own_tables(preamble: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """Leaves out a list of samples or the like: it has a header of its own, with no panelist."""
    if preamble.is_empty():
        return preamble
    kept = [preamble.clear()]
    for run in preamble.with_columns(run=AFTER_GAP.cum_sum()).partition_by(
        "run", include_key=False
    ):
        for index, row in enumerate(run.select(CELLS).head(3).rows(named=True)):
            texts = headers.texts(row)
            offered = roles.offered(texts)
            if len(texts) > 1 and "product" in offered and "panelist" not in offered:
                run = run.head(index)
                break
        kept.append(run)
    return pl.concat(kept)


def _refuse_data_above(preamble: pl.DataFrame, block: Block, log: Log) -> None:
    """A row above the header is data if it has numbers and words where the table's rows do."""
    if preamble.is_empty() or len(block.rows) < 2 or len(block.headers) < 3:
        return
    numbers = block.rows.head(50).select(cells.number(pl.col(list(block.headers))).count())
    labels = [column.name for column in numbers if not column[0]]
    shape = pl.concat_str(
        pl.when(pl.col(column).is_null())
        .then(0)
        .when(cells.number(pl.col(column)).is_null() | (column in labels))
        .then(1)
        .otherwise(2)
        for column in block.headers
    )
    shapes = block.rows.head(HEADER_SEARCH_ROWS).select(shape).to_series()
    shapes = shapes.filter(shapes.str.contains("2") & (shapes.str.count_matches("[12]") > 2))
    above = block.located(preamble.filter(shape.is_in(shapes.unique().to_list())))
    log.add_rows("rows_above_header", above, header_row=block.header_row)
