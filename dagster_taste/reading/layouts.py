"""Reshaping blocks so that every role is a column, before the study's kind is known."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from dagster_taste.reading import cells, limits, names, patterns
from dagster_taste.reading.blocks import Block
from dagster_taste.reading.grids import CELLS, Grid
from dagster_taste.reading.log import Unreadable, quoted, quoted_list
from dagster_taste.reading.remarks import without_remarks, without_summaries
from dagster_taste.reading.roles import Roles
from dagster_taste.settings import SLOTS, StudySettings
from dagster_taste.study import listed
from dagster_taste.text.addresses import without_domains
from dagster_taste.text.spelling import folded, matches

Groups = dict[tuple[str, ...], dict[str, str]]
"""For each set of labels in the headers, its columns by what they hold."""


def laid_out(blocks: list[Block], settings: StudySettings, roles: Roles) -> list[Block]:
    """A role that comes from a pattern gets a column under its slot's name, such as `{product}`."""
    layout, parts = settings.layout, part_names([block.grid for block in blocks])
    in_paths = _path_labels(layout.paths, [block.grid for block in blocks]) if layout.paths else {}
    given = {header for headers in roles.given.values() for header in map(folded, headers)}
    done = []
    for block in blocks:
        block = without_remarks(
            _filled_down(block, [r for r in layout.fill_down if r != "split"], roles), roles
        )
        part = parts[block.grid.source]
        if names.FILE_NAME in given:
            block = block.with_column(names.FILE_NAME, pl.lit(part))
        if names.EACH_ROW in given:
            prefix = f"{part} row " if len(parts) > 1 else "row "
            block = block.with_column(
                names.EACH_ROW, pl.lit(prefix) + pl.col("source_row").cast(str)
            )
        if layout.paths and _lacks(layout.paths, block, roles):
            block = _with_path(block, in_paths, layout.paths, roles)
        if layout.headers and _lacks(layout.headers, block, roles):
            block = _with_headers(block, layout.headers, settings, roles)
        if roles.repeated:
            block = _with_answers(block, roles)
        done.append(without_summaries(block, roles))
    return done


def part_names(grids: list[Grid]) -> dict[str, str]:
    """The shortest way of naming files and sheets that tells them all apart, by source."""
    grids = list({grid.source: grid for grid in grids}.values())
    sheets = Counter(grid.place for grid in grids)
    short = {g.source: g.sheet if g.sheet and sheets[g.place] > 1 else g.place.stem for g in grids}
    short = {source: without_domains(name) for source, name in short.items()}
    distinct = len(set(map(folded, short.values()))) == len(short)
    return short if distinct else {source: source for source in short}


def _filled_down(block: Block, wanted: Sequence[str], roles: Roles) -> Block:
    """A label that is written once, in a row or on a line of its own, holds for the rows below."""
    columns = [
        c for role, found in roles.offered(block.headers).items() if role in wanted for c in found
    ]
    if not columns:
        return block
    others = pl.any_horizontal(CELLS.exclude(columns).is_not_null())
    return replace(
        block, rows=block.rows.with_columns(pl.col(columns).forward_fill()).filter(others)
    )


def _lacks(pattern: str, block: Block, roles: Roles) -> bool:
    """Whether a block needs the pattern. A lab's default must leave tidy files alone."""
    wanted = [role for role in patterns.slots(pattern) if role != "attribute"]
    has = (
        roles.mapped(role, block.headers)
        if role in roles.given
        else roles.usual(role, block.headers, surely=True)
        for role in wanted
    )
    return not wanted or not all(has)


def _split(
    key: str, pattern: str, texts: list[str], never: str = "\0"
) -> dict[str, patterns.Labels]:
    try:
        return patterns.split_all(pattern, texts, never)
    except patterns.AmbiguousSplitError as error:
        one, other = (
            listed(f"{role} {quoted(label)}" for role, label in labels.items())
            for labels in error.readings
        )
        wider = [
            (f"If it is {quoted(each)}", {"layout": {key: each}})
            for each in patterns.widened(pattern)
        ]
        text, setting = quoted(error.text), f"{key} = {quoted(pattern)}"
        raise Unreadable(
            "ambiguous_layout", *wider, text=text, setting=setting, one=one, other=other
        ) from error


def _path_labels(pattern: str, grids: list[Grid]) -> dict[str, patterns.Labels]:
    """By source. A sheet is a last step of the path, if the file's own path does not fit."""
    paths = {grid.source: str(grid.place.with_suffix("")) for grid in grids}
    files = _split("paths", pattern, list(paths.values()), "/")
    sheets = {g.source: f"{paths[g.source]}/{g.sheet}" for g in grids if g.sheet}
    found = _split("paths", pattern, list(sheets.values()), "/")
    labels = {source: found.get(path) for source, path in sheets.items()}
    return {s: fits for s, path in paths.items() if (fits := files.get(path) or labels.get(s))}


def _with_path(
    block: Block, labels: dict[str, patterns.Labels], pattern: str, roles: Roles
) -> Block:
    grid = block.grid
    if grid.source not in labels and block.looks_like_data(roles):
        skip = ("If it holds no data", {"layout": {"skip": [grid.file]}})
        raise Unreadable("unfit_layout.path", skip, file=grid.file, pattern=quoted(pattern))
    for role, label in labels.get(grid.source, {}).items():
        block = block.with_column(f"{{{role}}}", pl.lit(label))
    return block


def _with_headers(block: Block, pattern: str, settings: StudySettings, roles: Roles) -> Block:
    offered = _offered(block, pattern, settings, roles)
    found = _split("headers", pattern, list(offered.values()))
    slots = [role for role in patterns.slots(pattern) if role != "attribute"]
    shared = Counter(folded(labels[role]) for labels in found.values() for role in slots)
    groups: Groups = {}
    spellings: dict[str, str] = {}
    for column, text in offered.items():
        labels = found.get(text, {})
        alone = all(shared[folded(labels[role])] == 1 for role in slots if labels)
        if not labels or (alone and names.is_bookkeeping(text) and "attribute" in labels):
            continue
        name = labels.get("attribute", "Score")
        group = groups.setdefault(tuple(labels[role] for role in slots), {})
        if group.setdefault(spellings.setdefault(folded(name), name), column) != column:
            raise block.repeated_header(text, settings)
    if not groups:
        return block
    used = {column for group in groups.values() for column in group.values()}
    if slots and len(patterns.slots(pattern)) > 1:
        # A product that has one column, where the others have several, is a slip too.
        if statistics.median(map(len, groups.values())) > 1:
            used -= {c for group in groups.values() if len(group) == 1 for c in group.values()}
        strays = {column: text for column, text in offered.items() if column not in used}
        groups = {labels: own for labels, own in groups.items() if used & set(own.values())}
        _refuse_strays(block, strays, {*shared, *spellings}, pattern, settings)
    block = _stacked(block, groups, [f"{{{role}}}" for role in slots], roles)
    return _with_row_names(block, roles) if slots else replace(block, details=frozenset())


def _offered(block: Block, pattern: str, settings: StudySettings, roles: Roles) -> dict[str, str]:
    """The headers to which the pattern is applied: all but those of roles and details."""
    ignored, forced = (
        matches(own, block.headers.values()) for own in (settings.ignore, settings.attributes)
    )
    labels = {
        c for role in SLOTS if role != "time" for c in roles.usual(role, block.headers, surely=True)
    }
    free = {
        column: text
        for column, text in block.headers.items()
        if column not in labels
        and not (text in ignored or roles.is_mapped(text) or names.is_unnamed(text))
    }
    if not re.fullmatch(r"\{\w+\}", pattern):
        return {c: text for c, text in free.items() if names.key(text) not in names.NOT_ATTRIBUTES}
    # Every header fits a bare role, so those that sound like details are judged by their values.
    plain = {
        c: text
        for c, text in free.items()
        if text in forced or not (names.is_bookkeeping(text) or names.describes_person(text))
    }
    numbers = block.rows.select(cells.number(pl.col(column)) for column in free)
    # Beside columns of numbers, one of other words tells of the person.
    worded = [c for c in plain if block.rows[c].count() and not numbers[c].count()]
    if len(plain) - len(worded) > 1 and not settings.labels:
        plain = {c: text for c, text in plain.items() if c not in worded or text in forced}
    top = max((numbers[c].abs().quantile(0.95) or 0 for c in plain), default=0) or 100
    doubtful = []
    for column, text in free.items():
        values, key = numbers[column].drop_nulls(), names.key(text)
        scored = (
            2 * (values.abs() <= 1.5 * top).sum() > block.rows[column].count()
            and values.n_unique() > 1
        )
        if column not in plain and scored and not names.describes_person(text):
            if key in names.ALSO_PRODUCTS or text[-1].isdigit():
                plain[column] = text
            elif values.n_unique() < len(values) or len(values) < 10:
                doubtful.append(text)
    why = "varies like scores, but is named like a detail"
    if not doubtful and len(numbers) >= 20 and len(plain) > 2:
        # Among twenty people, somebody scores even a poor product above the middle.
        tops = {text: numbers[c].abs().quantile(1) or 0 for c, text in plain.items()}
        usual = statistics.median(tops.values())
        unlike = [t for t, x in tops.items() if x and not usual / 2 < x < 2 * usual]
        # In a ranking, the favourite has only low numbers.
        doubtful = [text for text in unlike if text not in forced and usual > len(plain)]
        why = "seems to be on another scale than the columns beside it"
    if doubtful:
        read = (f"If it is a {pattern[1:-1]}", {"attributes": [*settings.attributes, *doubtful]})
        leave = ("To leave it out", {"ignore": [*settings.ignore, *doubtful]})
        raise block.unreadable(
            "ambiguous_column.layout", read, leave, headers=listed(doubtful), doubt=why
        )
    return {column: text for column, text in free.items() if column in plain}


def _refuse_strays(
    block: Block, strays: dict[str, str], labels: set[str], pattern: str, settings: StudySettings
) -> None:
    """A header that names a product but misses the pattern is a slip, and holds scores."""
    keys = {key for label in labels if len(key := names.key(label)) > 2}
    slips = [
        text
        for column, text in strays.items()
        if any(key in names.key(text) for key in keys)
        and not names.is_bookkeeping(text)
        and block.has_numbers(column)
    ]
    if slips:
        leave = ("If it holds no scores", {"ignore": [*settings.ignore, *slips]})
        raise block.unreadable(
            "unfit_layout.header", leave, headers=quoted_list(slips), pattern=quoted(pattern)
        )


def _with_row_names(block: Block, roles: Roles) -> Block:
    """In a table of products by people, the rows' names often have no header."""
    absent = {"panelist", "product"} - set(roles.offered(block.headers))
    first = next(iter(block.headers))
    if len(absent) == 1 and names.is_unnamed(block.headers[first]):
        return replace(block, headers=block.headers | {first: f"{{{absent.pop()}}}"})
    return block


def _with_answers(block: Block, roles: Roles) -> Block:
    """A row for each of the columns that [columns] lists for a role, under the first's header."""
    columns = {folded(text): column for column, text in block.headers.items()}
    wanted = [header for headers in roles.repeated.values() for header in headers]
    absent = [header for header in wanted if folded(header) not in columns]
    if len(absent) == len(wanted):
        return block
    source = block.grid.source
    if absent or len(set(map(len, roles.repeated.values()))) > 1:
        problem = f"{source} has no {quoted_list(absent)}" if absent else "they differ in length"
        several, headers = listed(roles.repeated), block.shown_headers()
        raise block.unreadable(
            "missing_role.several", roles=several, problem=problem, headers=headers
        )
    groups: Groups = {
        (str(n),): {each[0]: columns[folded(each[n])] for each in roles.repeated.values()}
        for n in range(len(wanted) // len(roles.repeated))
    }
    return _stacked(block, groups, [], roles)


def _stacked(block: Block, groups: Groups, slots: list[str], roles: Roles) -> Block:
    """A row for each row and group. The columns that are in no group are repeated."""
    used = {column for group in groups.values() for column in group.values()}
    carried = {column: text for column, text in block.headers.items() if column not in used}
    held = dict.fromkeys(name for group in groups.values() for name in group)
    made = {f"h{n}": header for n, header in enumerate([*slots, *held], len(block.rows.columns))}
    limits.refuse_cells(len(block.rows) * len(groups) * (len(carried) + len(made)))

    def rows_of(labels: tuple[str, ...], group: dict[str, str]) -> pl.DataFrame:
        # What was not asked is missing, whatever an empty cell means.
        values = [pl.lit(label) for label in labels[: len(slots)]] + [
            pl.col(group[name])
            if name in group
            else pl.lit(None if roles.knows(name) else "n/a", pl.String)
            for name in held
        ]
        return block.rows.select("source_row", *carried, **dict(zip(made, values, strict=True)))

    rows = pl.concat([rows_of(*each) for each in groups.items()]).sort(
        "source_row", maintain_order=True
    )
    return replace(block, headers=carried | made, rows=rows, details=frozenset(carried))
