"""Which tables hold the study's data, as opposed to notes, plans and summaries."""

from typing import Any

from dagster_taste.reading import names
from dagster_taste.reading.blocks import Block
from dagster_taste.reading.log import Log, MissingRole, Unreadable
from dagster_taste.reading.roles import Roles
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded

_OUTCOMES = {"score", "choice", "answer", "same", "different", "correct"}


def data_blocks(
    blocks: list[Block], required: tuple[str, ...], noun: str, roles: Roles, chosen: bool, log: Log
) -> list[Block]:
    """Notes and summary sheets are passed over; data that lack a role are not.

    `chosen` says that study.toml lists the sheets, so that none is taken for a summary.
    """
    usable = [b for b in blocks if set(required) <= set(roles.offered(b.headers))]
    complete = {block.grid.source for block in usable}
    summaries = [] if chosen else [block for block in usable if is_named_summary(block)]
    if len(summaries) < len(usable):
        usable = [block for block in usable if not any(block is each for each in summaries)]
        for block in summaries:
            _pass_over_summary(block, usable, noun, log)
    rest = [block for block in blocks if block.grid.source not in complete]
    for block in sorted(rest, key=lambda block: -len(block.rows)):
        source = block.grid.source
        absent = [role for role in required if role not in roles.offered(block.headers)]
        lacking, headers = listed(absent), block.shown_headers()
        if not usable:
            row = block.header_row
            raise MissingRole(
                "missing_role.not_found",
                absent,
                file=source,
                row=row,
                roles=lacking,
                headers=headers,
            )
        summary = is_named_summary(block) or _is_table_of_means(block, roles)
        alike = len(block.rows) and not summary and any(_is_like(block, b, roles) for b in usable)
        if alike or (block.looks_like_data(roles) and (chosen or block.grid.sheet is None)):
            other = (f"If it holds no {noun}", leaving_out(block, usable))
            raise block.unreadable("missing_role.not_found", other, roles=lacking, headers=headers)
        log.add("no_table.no_role", file=source, roles=lacking)
    return usable if chosen or "score" not in noun else _without_side_tables(usable, roles, log)


def leaving_out(block: Block, blocks: list[Block]) -> dict[str, Any]:
    """The lines of study.toml that leave out a block's sheet or file, and read the other blocks."""
    others = [each.grid for each in blocks if each.grid.source != block.grid.source]
    if any(grid.place == block.grid.place for grid in others):
        return {"layout": {"sheets": list(dict.fromkeys(g.sheet for g in others if g.sheet))}}
    return {"layout": {"skip": [block.grid.file]}}


def _pass_over_summary(block: Block, data: list[Block], noun: str, log: Log) -> None:
    """A summary lacks a column of the data, such as the session that it averages over."""
    source, own = block.grid.source, set(map(names.key, block.headers.values()))
    if any(set(map(names.key, each.headers.values())) <= own for each in data):
        sheets = list(dict.fromkeys(b.grid.sheet for b in (*data, block) if b.grid.sheet))
        skip = ("If it is a summary", leaving_out(block, data))
        read = (f"If it holds new {noun}", {"layout": {"sheets": sheets}})
        raise Unreadable("ambiguous_table.summary", skip, read, file=source, noun=noun)
    log.add("no_table.summary", file=source)


def _without_side_tables(blocks: list[Block], roles: Roles, log: Log) -> list[Block]:
    """Leaves out what shares no panelist and no attribute with the largest table's group."""
    if len(blocks) == 1:
        return blocks
    main, left = _unlinked(blocks, ("panelist", "attribute"), roles)
    for block, _ in left:
        source = block.grid.source
        if block.grid.sheet is None or len(_measured(block, roles)) >= max(
            2, len(_measured(main, roles))
        ):
            other = ("To leave it out", leaving_out(block, blocks))
            raise Unreadable("ambiguous_table.other_study", other, file=source)
        log.add("no_table.unrelated", file=source)
    blocks = [block for block in blocks if not any(block is side for side, _ in left)]
    _refuse_two_tests(blocks, roles)
    _refuse_attribute_sheets(blocks, roles)
    return blocks


def _refuse_two_tests(blocks: list[Block], roles: Roles) -> None:
    """The same people may have done another test, on other products and other attributes."""
    _, left = _unlinked(blocks, ("product", "attribute"), roles)
    if others := [block for block, _ in left if block.grid.sheet and _measured(block, roles)]:
        skip = ("To leave it out", leaving_out(others[0], blocks))
        lines = {"split": [names.SHEET]}
        each = ("For a study of each sheet", lines)
        raise Unreadable(
            "ambiguous_table.other_test", each, skip, file=others[0].grid.source, offer=lines
        )


def _refuse_attribute_sheets(blocks: list[Block], roles: Roles) -> None:
    """Sheets called Sweet and Sour, each with one score, would pass for sessions."""
    sheets = [block.grid.sheet for block in blocks if block.grid.sheet]
    lone = {*(name for block in blocks for name in _measured(block, roles))}
    told = "session" in roles.given or "attribute" in roles.offered(blocks[0].headers)
    if (
        len(lone) == 1
        and len(set(sheets)) > 1
        and not told
        and any(map(names.sounds_sensory, sheets))
    ):
        lines = {"layout": {"paths": "*/{attribute}"}, "columns": {"score": lone.pop()}}
        raise Unreadable(
            "ambiguous_table.attribute_sheets",
            ("If they are", lines),
            ("If they are sessions", {"columns": {"session": names.FILE_NAME}}),
            file=blocks[0].grid.file,
            offer=lines,
            sheets=listed(sheets),
        )


def _unlinked(
    blocks: list[Block], shared: tuple[str, str], roles: Roles
) -> tuple[Block, list[tuple[Block, set[tuple[str, str]]]]]:
    """The largest table, and those that no chain of labels in these roles links to it."""
    left = sorted(
        ((b, _labels_in(b, shared, roles)) for b in blocks),
        key=lambda x: x[0].rows.height * len(x[0].headers),
    )
    main, known = left.pop()
    while joined := [subjects for _, subjects in left if subjects & known]:
        left = [each for each in left if not each[1] & known]
        known = known.union(*joined)
    return main, left


def _labels_in(block: Block, shared: tuple[str, str], roles: Roles) -> set[tuple[str, str]]:
    offered = roles.offered(block.headers)
    found = {
        (role, folded(label))
        for role in shared
        for column in offered.get(role, [])
        for label in block.rows[column].drop_nulls().unique()
    }
    return found | {("attribute", folded(text)) for text in _measured(block, roles)}


def measured_columns(block: Block, roles: Roles) -> dict[str, str]:
    """The columns that may be attributes, with their names."""
    return {
        column: names.without_question(text)
        for column, text in block.headers.items()
        if column not in block.details
        and (names.key(text) == "score" or not (roles.knows(text) or names.is_bookkeeping(text)))
    }


def _measured(block: Block, roles: Roles) -> list[str]:
    return list(measured_columns(block, roles).values())


def is_named_summary(block: Block) -> bool:
    return bool(set(folded(block.grid.sheet or "").split()) & set(names.SUMMARY_SHEETS))


def _is_table_of_means(block: Block, roles: Roles) -> bool:
    """One row for each product, and no other role."""
    offered = roles.offered(block.headers)
    labels = offered.get("product", [])
    return len(offered) == 1 and bool(labels) and block.rows.n_unique(labels) == len(block.rows)


def _is_like(block: Block, data: Block, roles: Roles) -> bool:
    """Whether a table has the outcomes of one that is read, or its shape under other headers."""
    offered = set(roles.offered(block.headers))
    if offered & set(roles.offered(data.headers)) & _OUTCOMES:
        return True
    ours, theirs = (set(map(names.key, b.headers.values())) for b in (block, data))
    measured = set(map(names.key, _measured(data, roles)))
    if 2 * len(measured & ours) > len(measured):
        return True
    renamed = len(theirs - ours) == 1 and len(offered) > 1
    headless = not offered and block.looks_like_data(roles)
    return len(block.headers) == len(data.headers) and (renamed or headless)
