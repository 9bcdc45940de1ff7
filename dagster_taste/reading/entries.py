"""All of a study's blocks as one frame of text, with columns matched by role and by name."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.appearance import NOT_CALCULATED
from dagster_taste.reading.blocks import Block
from dagster_taste.reading.copies import without_copies
from dagster_taste.reading.layouts import part_names
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.reading.remarks import log_set_aside
from dagster_taste.reading.roles import Roles
from dagster_taste.reading.tables import data_blocks
from dagster_taste.settings import ScoredSettings, StudySettings
from dagster_taste.text.addresses import without_domains
from dagster_taste.text.spelling import folded, matches, new_names


@dataclass
class OtherColumn:
    """A column with no role. `name` is the header as renamed, or without a question's number."""

    header: str
    name: str
    blocks: list[int] = field(default_factory=list)
    ignored: bool = False
    is_detail: bool = False
    """Whether a layout repeats it for each product or panelist in the headers."""

    @property
    def may_hold_answers(self) -> bool:
        return not (self.ignored or self.is_detail or names.is_bookkeeping(self.name))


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
    headers: dict[str, list[str]]
    """Of the columns that fill each role."""

    def has(self, role: str) -> pl.Expr:
        return pl.col("block").is_in(self.blocks_with[role])

    def renamed_attribute(self, settings: StudySettings) -> pl.Expr:
        """In a long file, each row's attribute under the name that it will have."""
        given = self.rows["attribute"].drop_nulls().unique()
        return pl.col("attribute").replace(new_names(settings.rename.attribute, given))

    def headers_of(self, attribute: str) -> list[str]:
        """Its name, and the headers that stand over its scores, which may say more."""
        own = [column.header for column in self.others.values() if column.name == attribute]
        return [attribute, *(own or self.headers.get("score", []))]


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


def gather(
    blocks: list[Block], row_format: RowFormat, settings: StudySettings, roles: Roles, log: Log
) -> Entries:
    chosen = bool(settings.layout.sheets)
    blocks = data_blocks(blocks, row_format.required, row_format.noun, roles, chosen, log)
    apart_by = "session" if "session" in row_format.roles else "batch"
    blocks = without_copies(blocks, apart_by, roles, log)
    log_set_aside(blocks, log)
    parts = part_names([block.grid for block in blocks])
    others: dict[str, OtherColumn] = {}
    blocks_with: dict[str, list[int]] = {role: [] for role in row_format.roles}
    frames, headers = [], {}
    for number, block in enumerate(blocks):
        complete = set(row_format.together) <= set(roles.offered(block.headers))
        if "score" in row_format.together and not complete:
            _refuse_unnamed_scores(block, roles)
        wanted = [role for role in row_format.roles if complete or role not in row_format.together]
        filled = roles.assign(wanted, block.headers, block.rows, block.grid.source, log)
        columns = {role: pl.concat_str(found, separator=" ") for role, found in filled.items()}
        if len(parts_of_name := filled.get("product", [])) > 1:
            named = dict(zip(roles.given["product"], parts_of_name, strict=True))
            columns["factors"] = pl.struct(
                pl.col(c).alias(h) for h, c in named.items()
            ).struct.json_encode()
        for role, found in filled.items():
            blocks_with[role].append(number)
            headers[role] = [block.headers[column] for column in found]
        own = _other_columns(block, filled, wanted, settings, roles, log)
        for column, other in own.items():
            key = "x" + folded(other.name).encode().hex()
            # Two columns of one table can share a name, if they are renamed or not read.
            if key in columns:
                key += f"_{column}"
            others.setdefault(key, other).blocks.append(number)
            columns[key] = pl.col(column)
        _check_hidden_and_formulas(
            block, {*(c for found in filled.values() for c in found), *own}, own, log
        )
        # Files that their paths tell apart are no sessions.
        part = "table" if settings.layout.paths else parts[block.grid.source]
        rows = block.rows.select("source_row", **columns, block=pl.lit(number), part=pl.lit(part))
        if isinstance(settings, ScoredSettings) and settings.blank is not None:
            asked = [k for k in columns if k in others and not names.is_bookkeeping(others[k].name)]
            rows = _with_na_as_empty(rows, ["score"] if "score" in filled else asked, settings)
        frames.append(block.located(rows))
    every_role = pl.DataFrame(schema=dict.fromkeys([*row_format.roles, "factors"], pl.String))
    rows = pl.concat([every_role, *frames], how="diagonal", rechunk=True)
    return Entries(rows, others, blocks_with, list(parts), headers)


def _refuse_unnamed_scores(block: Block, roles: Roles) -> None:
    """Beside a column of attributes, a lone column of numbers holds the scores."""
    offered = roles.offered(block.headers)
    if "attribute" not in offered:
        return
    labels = {c for role, own in offered.items() if role != "position" for c in own}
    numbers = block.rows.head(100).select(cells.number(pl.col(list(block.headers))).count())
    found = [x for c, x in block.headers.items() if c not in labels and numbers[c][0]]
    if len(found := [header for header in found if not names.is_bookkeeping(header)]) == 1:
        lines = {"columns": {"score": found[0]}}
        option = (f"If the scores are under {found[0]}", lines)
        raise block.unreadable("missing_role.score", option, offer=lines)


def _with_na_as_empty(
    rows: pl.DataFrame, answers: list[str], settings: StudySettings
) -> pl.DataFrame:
    """R writes an empty cell as NA. Beside cells that are empty, it was meant as something else."""
    if any(rows[key].null_count() for key in answers):
        return rows
    empty = [text for text in ("NA", "NaN") if not matches(settings.missing, [text])]
    return rows.with_columns(pl.col(answers).replace(dict.fromkeys(empty))) if empty else rows


def _other_columns(
    block: Block,
    filled: dict[str, list[str]],
    wanted: list[str],
    settings: StudySettings,
    roles: Roles,
    log: Log,
) -> dict[str, OtherColumn]:
    headers = dict(block.headers)
    for role in wanted:
        for column in roles.usual(role, block.headers):
            if column not in filled[role] and column in headers:
                log.took(headers.pop(column), "left out", f"another column is the {role}")
    used = {column for columns in filled.values() for column in columns}
    headers = {column: text for column, text in headers.items() if column not in used}
    short = {text: names.without_question(text) for text in headers.values()}
    uses = Counter(map(folded, short.values()))
    short = {text: name if uses[folded(name)] == 1 else text for text, name in short.items()}
    renamed = new_names(settings.rename.attribute, [*short, *short.values()])
    final = {text: renamed.get(name) or renamed.get(text, name) for text, name in short.items()}
    ignored = matches(settings.ignore, [*short, *short.values(), *final.values()])
    repeats = Counter(map(folded, headers.values()))

    others = {}
    for column, text in headers.items():
        other = OtherColumn(text, without_domains(final[text]), is_detail=column in block.details)
        other.ignored = any(name in ignored for name in (text, short[text], final[text]))
        numeric = repeats[folded(text)] > 1 and block.has_numbers(column)
        if numeric and not (other.ignored or other.is_detail or names.is_bookkeeping(text)):
            raise block.repeated_header(text, settings)
        others[column] = other
    return others


def _check_hidden_and_formulas(
    block: Block, used: set[str], others: dict[str, OtherColumn], log: Log
) -> None:
    """What a sheet holds and does not show, and what it would show and does not hold."""
    source = block.grid.source
    if block.grid.hidden:
        log.add("hidden_cells", file=source, hidden=block.grid.hidden)
    for column, header in block.headers.items() if block.grid.sheet else ():
        unused = column in others and (others[column].ignored or folded(header) in names.SUMMARIES)
        if column in used and not unused and (block.rows[column] == NOT_CALCULATED).any():
            rows = block.located(block.rows.filter(pl.col(column) == NOT_CALCULATED))
            row, skipping = rows["source_row"][0], log.skipping(rows)
            raise Unreadable(
                "formula_without_value", file=source, row=row, header=header, skipping=skipping
            )
