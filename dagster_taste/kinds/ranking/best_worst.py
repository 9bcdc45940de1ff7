"""Rankings that list their items, and say which was the best and which the worst."""

import re
from dataclasses import replace

import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, cell, quoted
from dagster_taste.text.spelling import folded

UNNAMED = "Rank"
"""The criterion of a study that names none."""
_ROW = ["block", "source_row"]


def as_ranks(entries: Entries, headers: list[str], log: Log) -> Entries:
    """The layout has given each item a row. Without best and worst, they stand in ranked order."""
    rows = entries.rows.with_columns(
        place=pl.int_range(pl.len()).over(_ROW), product="products"
    ).drop_nulls("product")
    pairs = _criteria(entries)
    frames = []
    for criterion, (best, worst) in list(pairs.items()):
        top, bottom = (_is_chosen(column, headers) for column in (best, worst))
        given = [
            pl.col(column).is_not_null() & ~cells.is_missing(pl.col(column))
            for column in (best, worst)
            if column
        ]
        own = rows.filter(pl.any_horizontal(given)).with_columns(top=top, bottom=bottom)
        naming = own.select((pl.col("top") | pl.col("bottom")).any().over(_ROW).mean()).item()
        if len(pairs) > 1 and (naming or 0) < 0.25:
            log.add("column_left_out.best_worst", criterion=quoted(criterion))
            del pairs[criterion]
            continue
        lost = pl.any_horizontal(
            ~cells.is_missing(pl.col(column)) & (pl.sum(side).over(_ROW) != 1)
            for column, side in ((best, "top"), (worst, "bottom"))
            if column
        )
        wrong = own.with_columns(lost=lost).filter(
            (pl.col("lost") | (pl.col("top") & pl.col("bottom"))).any().over(_ROW)
        )
        said = pl.concat_str(filter(None, (best, worst)), separator=" and ", ignore_nulls=True)
        shown = wrong.unique(_ROW, maintain_order=True).with_columns(said=said)
        log.add_rows(
            "unknown_answer.best_worst", shown, detail=lambda r: f" holds {cell(r['said'])}"
        )
        rank = (pl.col("bottom").cast(int) - pl.col("top").cast(int)).rank().over(_ROW)
        named = pl.col("attribute").fill_null(pl.lit(criterion))
        frames.append(
            own.join(wrong, on=_ROW, how="anti", maintain_order="left").with_columns(
                score=rank, attribute=named
            )
        )
    if not pairs:
        frames = [
            rows.with_columns(pl.col("attribute").fill_null(UNNAMED), score=pl.col("place") + 1)
        ]
    long = pl.concat(frames).with_columns(
        pl.col("score").cast(pl.String),
        position=pl.lit(None, pl.String),
        # Each row is a ranking of its own.
        replicate=pl.col("replicate").fill_null(
            pl.struct(_ROW).rank("dense").over("panelist", "session", "attribute").cast(pl.String)
        ),
    )
    blocks = entries.blocks_with | {"score": entries.blocks_with["products"]}
    unused = {
        key: c
        for key, c in entries.others.items()
        if not any(key in pair for pair in pairs.values())
    }
    named_by = entries.headers | {"product": entries.headers["products"]}
    return replace(entries, rows=long, others=unused, blocks_with=blocks, headers=named_by)


def _criteria(entries: Entries) -> dict[str, list[str | None]]:
    """The columns for each criterion's best and worst, as in `taste_best` and `taste_worst`."""
    found: dict[str, list[str | None]] = {}
    if entries.blocks_with["best"] or entries.blocks_with["worst"]:
        found[UNNAMED] = [role if entries.blocks_with[role] else None for role in ("best", "worst")]
    for key, column in entries.others.items():
        if not column.ignored and (
            side := re.search(r"(?i)(?<![a-z])(?:(best|pos)|worst|neg)(?![a-z])", column.name)
        ):
            criterion = column.name.replace(side[0], "", 1).strip(" _-.:") or UNNAMED
            found.setdefault(criterion, [None, None])[side[1] is None] = key
    return found


def _is_chosen(column: str | None, headers: list[str]) -> pl.Expr:
    """An answer is an item's name, or else the letter or number of its column."""
    if column is None:
        return pl.lit(False)
    said, place = cells.word(pl.col(column)), pl.col("place")
    by_name = said == cells.word(pl.col("product"))
    ends = [folded(re.split(r"[\W_]+", header)[-1]) for header in headers]
    letters = [chr(ord("a") + n) for n in range(len(ends))]
    numbers = [str(n + 1) for n in range(len(ends))]
    spellings = (
        ends,
        list(map(folded, headers)),
        # The headers' own letters or numbers count, in whatever order their columns stand.
        *(own for own in (letters, numbers) if set(own) != set(ends)),
    )
    by_place = pl.any_horizontal(
        said == place.replace_strict(dict(enumerate(own))) for own in spellings
    )
    # Where every answer is a letter, an item that is called A is not meant.
    all_named = (by_name.any().over(_ROW) | said.is_null()).all()
    return (
        pl.when(all_named | ~by_place.any().over(_ROW))
        .then(by_name)
        .otherwise(by_place)
        .fill_null(False)
    )
