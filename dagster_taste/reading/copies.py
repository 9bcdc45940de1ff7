"""Files and sheets that repeat another one, wholly or in part."""

import re

import polars as pl

from dagster_taste.reading import names
from dagster_taste.reading.blocks import Block
from dagster_taste.reading.grids import CELLS, Grid
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.reading.roles import Roles
from dagster_taste.reading.tables import leaving_out
from dagster_taste.text.spelling import folded

_COPY_MARK = re.compile(r"\(\d+\)|\b(?:copy(?: of| \d+)?|kopie(?: von)?|copie|copia|backup)\b")
_LABELS = (
    "panelist",
    "product",
    "session",
    "replicate",
    "position",
    "attribute",
    "product_a",
    "product_b",
    "batch",
    "pair",
)
# In nats: answers that would agree by chance once in a million times, and a row's once in twenty.
_BEYOND_CHANCE, _INFORMATIVE_ROW = 14, 3


def without_copies(blocks: list[Block], apart_by: str, roles: Roles, log: Log) -> list[Block]:
    """A copy counts once. `apart_by` is the role that would tell two equal files apart."""
    sources: dict[str, list[Block]] = {}
    for block in blocks:
        sources.setdefault(block.grid.source, []).append(block)
    if len(sources) == 1:
        return blocks
    marks = {source: pl.concat(map(_row_hashes, own)).sort() for source, own in sources.items()}
    originals: dict[object, Grid] = {}
    # The longer table is the original, and then the shorter name: "day2", not "day2 - Copy".
    for source in sorted(sources, key=lambda source: (-len(marks[source]), len(source))):
        grid, own = sources[source][0].grid, marks[source]
        by_name = _plain_name(grid), grid.cells.select(CELLS).hash_rows().sum()
        original = originals.setdefault(by_name, grid)
        if original is grid:
            original = originals.setdefault((len(own), own.sum()), grid)
            if original is grid or not _is_copy(
                sources[source][0], original, blocks, apart_by, roles, log
            ):
                continue
        log.add("duplicate_file", file=source, original=original.source)
        del sources[source], marks[source]
    _refuse_versions(marks, sources, blocks, roles)
    return [block for block in blocks if block.grid.source in sources]


def _row_hashes(block: Block) -> pl.Series:
    """A checksum of each row, whatever the order of its columns."""
    columns = sorted(
        (folded(text), c) for c, text in block.headers.items() if text != names.EACH_ROW
    )
    texts = (pl.col(column).fill_null("") for _, column in columns)
    return block.rows.select(mark=pl.concat_str(texts, separator="\0").hash())["mark"]


def _plain_name(grid: Grid) -> str:
    name = _COPY_MARK.sub(
        "", folded(f"{grid.place.with_suffix('')} {grid.sheet or ''}").replace("_", " ")
    )
    return "".join(filter(str.isalnum, name))


def _row_entropy(block: Block, roles: Roles) -> float:
    """Minus the log of the chance that another session would give a row the same answers."""
    offered = roles.offered(block.headers)
    labels = {column for role in _LABELS for column in offered.get(role, [])}
    answers = [c for c, text in block.headers.items() if c not in labels and text != names.EACH_ROW]
    entropies = (pl.col(column).unique_counts().entropy() for column in answers)
    return block.rows.select(pl.sum_horizontal(pl.lit(0.0), *entropies)).item()


def _is_copy(
    block: Block, original: Grid, blocks: list[Block], apart_by: str, roles: Roles, log: Log
) -> bool:
    source = block.grid.source
    if _row_entropy(block, roles) * len(block.rows) > _BEYOND_CHANCE:
        return True
    if "panelist" not in roles.offered(block.headers):
        log.add("equal_files", file=source, original=original.source)
        return False
    copy = ("If it is one", leaving_out(block, blocks))
    real = ("If both are real", {"columns": {apart_by: names.FILE_NAME}})
    raise Unreadable("repeated_rows.equal", copy, real, file=source, original=original.source)


def _refuse_versions(
    marks: dict[str, pl.Series], sources: dict[str, list[Block]], blocks: list[Block], roles: Roles
) -> None:
    """An earlier export or an uncorrected version would count as another session."""
    longest_first = sorted(marks, key=lambda source: (-len(marks[source]), len(source)))
    rows = pl.concat(
        marks[s].unique().to_frame().with_columns(source=pl.lit(s)) for s in longest_first
    )
    shared = (
        rows.with_columns(first=pl.col("source").first().over("mark"), of=pl.len().over("source"))
        .filter(pl.col("source") != pl.col("first"))
        .group_by("source", "first", "of", maintain_order=True)
        .len()
        .filter(pl.col("len") >= 0.6 * pl.col("of"))
    )
    for source, first, size, count in shared.rows():
        surprise = _row_entropy(block := sources[source][0], roles)
        if surprise > _INFORMATIVE_ROW and surprise * count > _BEYOND_CHANCE:
            skip = (f"To read {first} alone", leaving_out(block, blocks))
            raise Unreadable(
                "repeated_rows.version", skip, file=source, other=first, count=count, size=size
            )
