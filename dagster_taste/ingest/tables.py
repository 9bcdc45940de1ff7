"""Which tables hold the study's data, as opposed to notes, plans and summaries."""

from dagster_taste.ingest import names
from dagster_taste.ingest.blocks import Block, holds_numbers
from dagster_taste.ingest.log import Log, Unreadable, quoted
from dagster_taste.ingest.roles import Roles
from dagster_taste.study import listed

_OUTCOMES = {"score", "choice", "answer", "same", "different", "correct"}


def data_blocks(
    blocks: list[Block], required: tuple[str, ...], noun: str, roles: Roles, log: Log
) -> list[Block]:
    """Notes and summary sheets are passed over; data that lack a role are not."""
    usable = [b for b in blocks if set(required) <= set(roles.offered(b.headers))]
    if raw := [block for block in usable if not _is_named_summary(block)]:
        for source in dict.fromkeys(b.grid.source for b in usable if _is_named_summary(b)):
            message = f"{source} is taken for a summary. If it holds new {noun}, rename the sheet."
            log.add("no_table", "warning", message, source)
    complete = {block.grid.source for block in usable}
    usable = raw or usable
    rest = [block for block in blocks if block.grid.source not in complete]
    for block in sorted(rest, key=lambda block: -len(block.rows)):
        source, offered = block.grid.source, roles.offered(block.headers)
        absent = [role for role in required if role not in offered]
        like_data = holds_numbers(block.rows) or len(offered) > 1
        if not usable or (like_data and block.grid.sheet is None):
            raise _missing_role(block, absent)
        summary = _is_named_summary(block) or _is_table_of_means(block, roles)
        if len(block.rows) and not summary and any(_is_like(block, b, roles) for b in usable):
            raise _missing_role(block, absent, f" If the sheet holds no {noun}, hide it.")
        message = f"{source} is not read, as it has no {listed(absent)} column."
        doubtful = like_data and not _is_named_summary(block)
        if doubtful:
            message += f" If it holds {noun}, give it the same header as the others."
        log.add("no_table", "warning" if doubtful else "note", message, source)
    return usable


def _is_named_summary(block: Block) -> bool:
    return bool(set(names.folded(block.grid.sheet or "").split()) & set(names.SUMMARY_SHEETS))


def _is_table_of_means(block: Block, roles: Roles) -> bool:
    """One row for each product, and no other role."""
    offered = roles.offered(block.headers)
    labels = [column for column in offered.get("product", []) if column in block.rows]
    return len(offered) == 1 and bool(labels) and block.rows.n_unique(labels) == len(block.rows)


def _is_like(block: Block, data: Block, roles: Roles) -> bool:
    """Whether a table has the outcomes of one that is read, or its shape under other headers."""
    offered = set(roles.offered(block.headers))
    if offered & set(roles.offered(data.headers)) & _OUTCOMES:
        return True
    ours, theirs = (set(map(names.key, b.headers.values())) for b in (block, data))
    measured = {
        names.key(text)
        for text in data.headers.values()
        if not roles.knows(text) and not names.is_bookkeeping(text)
    }
    if 2 * len(measured & ours) > len(measured):
        return True
    renamed = len(theirs - ours) == 1 and len(offered) > 1
    headless = not offered and holds_numbers(block.rows)
    return len(block.headers) == len(data.headers) and (renamed or headless)


def _missing_role(block: Block, absent: list[str], more: str = "") -> Unreadable:
    source, found = block.grid.source, block.shown_headers()
    lines = " and ".join(f'{role} = "its header"' for role in absent)
    message = (
        f"{source} has no {listed(absent)} column. The columns found in row {block.header_row} "
        f"are {found}. Add the column, or name it in study.toml under [columns]: {lines}. "
        f"If each file or sheet is one {absent[0]}, write {absent[0]} = {quoted(names.FILE_NAME)}."
    )
    return Unreadable("missing_role", message + more, source, block.header_row)
