"""The rows of a block that are not data: remarks, summaries, and rows whose cells have slipped."""

from itertools import pairwise
from typing import Any

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.blocks import AFTER_GAP, FILLED, FIRST_CELL, Block
from dagster_taste.reading.grids import CELLS
from dagster_taste.reading.log import Log
from dagster_taste.reading.roles import Roles

_SERVING = ("panelist", "session", "replicate", "attribute")
_LABEL = pl.col("label")


def without_remarks(block: Block, roles: Roles) -> Block:
    """Sets aside subtitles, footers, captioned totals, and rows that do not fit the header."""
    filled, lone = roles.offered(block.headers), FILLED == 1
    if block.rows.select(lone.any()).item():
        # Worked out once: within each column's expression, it would go over all the others.
        full = block.rows.filter(~lone)
        seen = pl.any_horizontal(
            pl.col(column).is_in(full[column].implode()).fill_null(False)
            for column in block.headers
        )
    else:
        seen = pl.lit(False)
    # In a narrow trial file, one filled cell can be a whole answer or a taster with no choice.
    narrow = "product" not in filled and len(block.headers) < 4 and len(filled) < 3
    apart = (AFTER_GAP | (pl.col("width") < block.header_width)) if narrow else pl.lit(True)
    scored = cells.number(FIRST_CELL).is_not_null() & pl.lit(
        not {"panelist", "product"} & set(filled)
    )
    remark = lone & ~seen & ~scored & apart & pl.lit(len(block.headers) > 1)

    # "SD" and "Max" are people too, so they count only on a row that lacks a label.
    wanted = ("panelist", "product") if "product" in filled else ("product_a", "product_b")
    if labels := [column for role in wanted for column in filled.get(role, [])]:
        unlabelled = pl.any_horizontal(pl.col(labels).is_null())
        subtotal = _caption(FIRST_CELL).str.contains(rf" ({'|'.join(names.SUMMARIES)})$")
        caption = _says(FIRST_CELL, names.SUMMARIES + names.SPREADS) | subtotal.fill_null(False)
        remark |= unlabelled & caption
    block = block.without("remark_rows", remark)
    if len(block.rows) > 3 and block.rows["source_row"][-1] > block.rows["source_row"][-2] + 1:
        block = block.without("remark_rows", _is_closing_mean(block))
    widths = {"width": pl.col("width"), "expected": pl.lit(block.header_width)}
    block = block.without("ragged_row", _is_ragged(block), **widths)
    return block.without("split_number", _is_split(block, filled))


def without_summaries(block: Block, roles: Roles) -> Block:
    """Sets aside the rows that a label such as Mean heads, and those like SD that follow one."""
    filled = roles.offered(block.headers)
    roles_of = {
        c: role
        for role in ("panelist", "session", "replicate", "product")
        for c in filled.get(role, [])
    }
    # Where each row is a person, a caption stands in the first column, whatever that holds.
    if names.EACH_ROW in block.headers.values():
        roles_of.setdefault(next(iter(block.headers)), "panelist")
    for column, role in roles_of.items():
        labels = block.rows.group_by(label=pl.col(column), maintain_order=True).len()
        said = labels.filter(_says(_LABEL, names.SUMMARIES))["label"].to_list()
        if role == "product":
            said = [label for label in said if _summarises(block, column, label, filled)]
        if said:
            summary = _LABEL.is_in(said).fill_null(False)
            # Max is a person, unless Min is there too.
            extremes = _says(_LABEL, ("min", "max"))
            spread = _says(_LABEL, names.SPREADS) & (~extremes | (extremes.sum() > 1))
            beside = (summary.cum_sum() > 0) | (
                summary.shift(-1) & (pl.col("len") == pl.col("len").shift(-1))
            )
            captions = labels.filter(summary | (spread & beside))["label"].to_list()
            block = block.without("remark_rows", pl.col(column).is_in(captions))
    return block


def _is_closing_mean(block: Block) -> pl.Expr:
    """A last row, after a gap, that holds the means of the columns above it."""
    last = pl.int_range(pl.len()) == pl.len() - 1
    values = [cells.number(pl.col(column)) for column in block.headers]
    near = [
        ((value - value.filter(~last).mean()).abs() < 0.051).fill_null(False) for value in values
    ]
    return last & (pl.sum_horizontal(near) == FILLED) & (FILLED > 1)


def _summarises(block: Block, column: str, label: str, filled: dict[str, list[str]]) -> bool:
    """Whether a product called Average or Total sums up the others, rather than being tasted."""
    is_label, rows = pl.col(column) == label, block.rows
    roles = {c for role in (*_SERVING, "position", "product") for c in filled.get(role, [])}
    own = rows.filter(is_label)
    people = filled.get("panelist", [column])
    served = all(own[c].count() or not rows[c].count() for c in roles)
    if not (served and own.n_unique(people) >= min(2, rows.n_unique(people))):
        return own.select(_says(pl.col(column), names.MEANS).any()).item() or not served
    keys = [pl.lit(0), *(c for role in _SERVING for c in filled.get(role, []))]
    tasted = ~is_label & ~_says(pl.col(column), names.SUMMARIES + names.SPREADS)
    agreements = []
    for c in (c for c in block.headers if c not in roles | block.details):
        value = cells.number(pl.col(c))
        others = value.filter(tasted)
        rounding = 0.501 * 0.1 ** pl.col(c).str.extract(r"[.,](\d+)").str.len_chars().fill_null(0)
        gaps = {
            name: (value - getattr(others, name)().over(pl.struct(keys))).abs() <= rounding
            for name in ("mean", "median", "sum")
        }
        agreements.append(rows.select(is_label.alias("own"), **gaps).filter("own").drop("own"))
    shares = pl.concat(agreements).drop_nulls().mean().row(0) if agreements else ()
    return any(share and share >= 0.9 for share in shares)


def _caption(text: pl.Expr) -> pl.Expr:
    return cells.folded(text).str.replace_all("[.:]", "")


def _says(text: pl.Expr, words: tuple[str, ...]) -> pl.Expr:
    return _caption(text).is_in(words).fill_null(False)


def _is_ragged(block: Block) -> pl.Expr:
    """Rows whose cells may have slipped. Exports do leave off an empty comment at the end."""
    needed = [int(column[1:]) for column, text in block.headers.items() if not _is_spare(text)]
    beyond = block.rows.select(CELLS).columns[block.header_width :]
    overflows = pl.any_horizontal(pl.lit(False), *(pl.col(c).is_not_null() for c in beyond))
    return (pl.col("width") <= max(needed, default=0)) | overflows


def _is_spare(header: str) -> bool:
    return names.is_bookkeeping(header) or names.is_unnamed(header)


def _is_split(block: Block, filled: dict[str, list[str]]) -> pl.Expr:
    """Rows in which the comma of 7,5 split a score, and pushed the last one into the comments."""
    labels = {column for columns in filled.values() for column in columns} - set(
        filled.get("score", [])
    )
    others = [column for column in block.headers if column not in labels]
    found = pl.lit(False)
    for end, last in enumerate(others if block.grid.delimiter == "," else []):
        header, pushed = block.headers[last], cells.number(pl.col(last)).is_not_null()
        remarks = names.key(header) in names.COMMENTS
        if not (remarks or _is_spare(header)) or not end:
            continue
        if not remarks and not (
            last == others[-1] and block.rows.select(pushed.mean() < 0.5).item()
        ):
            continue
        for whole, part in pairwise(others[: end + 1]):
            decimals = pl.col(whole).str.contains(".", literal=True).any() | (pl.col(part) == "5")
            digits = pl.col(whole).str.contains(r"^-?\d+$") & pl.col(part).str.contains(r"^\d\d?$")
            found |= (pushed & digits & decimals).fill_null(False)
    return found


def log_set_aside(blocks: list[Block], log: Log) -> None:
    def rows(rule: str) -> pl.DataFrame:
        found = [block.set_aside[rule] for block in blocks if rule in block.set_aside]
        return pl.concat(found) if found else pl.DataFrame()

    def misfit(row: dict[str, Any]) -> str:
        how = "shorter" if row["width"] < row["expected"] else "longer"
        return f" is {how} than the header ({row['width']} cells for {row['expected']})"

    log.add_rows("remark_rows.summary", rows("remark_rows"))
    log.add_rows("ragged_row", rows("ragged_row"), detail=misfit)
    log.add_rows("split_number", rows("split_number"))
