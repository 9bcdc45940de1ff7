"""Which of a wide file's remaining columns are attributes."""

import statistics

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.entries import OtherColumn
from dagster_taste.ingest.log import Log, quoted
from dagster_taste.settings import StudySettings
from dagster_taste.study import Severity, listed

_TEXT = "it holds text"
_PART_TEXT = "it holds more text than numbers"
_EMPTY = "it is empty"
_CODES = "it holds whole numbers from 100 up, as codes do, unlike the other columns"
_SUMMARY = "its name is that of a mean or a total"
_NAMESAKE = "its name is that of a time or a detail, though it looks like scores"
_PER = "it is fixed for each {}"

# Reasons that are inferred from the cells could be wrong, so the user hears of them.
_ANNOUNCED: dict[str, Severity] = {
    _TEXT: "note",
    _EMPTY: "note",
    _PER.format("panelist"): "note",
    _PART_TEXT: "warning",
    _CODES: "warning",
    _SUMMARY: "warning",
    _NAMESAKE: "warning",
    _PER.format("product"): "warning",
    _PER.format("session"): "warning",
}
# "7 - strong" or "5..2" is a score written wrongly; a date or a time is not a score.
_SCORE_LIKE = r"^[<>~]?\s*[0-9]+(?:[.,]+[0-9]+)?(?:\s+\D*|%)?$"


def is_named(column: OtherColumn, headers: list[str]) -> bool:
    wanted = set(map(names.folded, headers))
    return names.folded(column.header) in wanted or names.folded(column.name) in wanted


def choose_attributes(
    rows: pl.DataFrame, others: dict[str, OtherColumn], settings: StudySettings, log: Log
) -> dict[str, OtherColumn]:
    chosen: dict[str, OtherColumn] = {}
    left_out: dict[str, list[str]] = {}
    top = _typical_top(rows, others)
    for key, column in others.items():
        if is_named(column, settings.attributes):
            reason, why = None, "listed under attributes"
        else:
            reason, why = _reason_against(rows, key, column, top, settings), "it holds numbers"
        if reason:
            left_out.setdefault(reason, []).append(column.header)
            log.took(column.header, "left out", reason)
        else:
            chosen[key] = column
            renamed = f"; named {column.name}" if column.name != column.header else ""
            log.took(column.header, "attribute", why + renamed)
    for reason, headers in left_out.items():
        if reason in _ANNOUNCED:
            setting = f"[{', '.join(map(quoted, headers[:5]))}]"
            message = (
                f"Not taken as an attribute, since {reason}: {listed(headers)}. In study.toml, "
                f"ignore = {setting} confirms this, and attributes = {setting} overrules it."
            )
            log.add("column_left_out", _ANNOUNCED[reason], message)
    return chosen


def _typical_top(rows: pl.DataFrame, others: dict[str, OtherColumn]) -> float:
    """The highest number in a typical column that could be an attribute."""
    keys = [key for key, column in others.items() if not names.is_bookkeeping(column.name)]
    tops = rows.select(cells.number(pl.col(keys)).max()).row(0) if keys else ()
    return statistics.median_low([top for top in tops if top is not None] or [0])


def _looks_scored(rows: pl.DataFrame, key: str, top: float) -> bool:
    """Whether a column lies about the scale, and varies within a sitting and within a product."""
    value = cells.number(pl.col(key))
    numbers = rows.select("panelist", "session", "block", "product", value=value).drop_nulls(
        "value"
    )
    groups = (["panelist", "session", "block"], ["product"])
    return (
        2 * len(numbers) > len(rows)
        and numbers["value"].le(2 * top).all()
        and all(numbers.n_unique([*group, "value"]) > numbers.n_unique(group) for group in groups)
    )


def _reason_against(
    rows: pl.DataFrame, key: str, column: OtherColumn, top: float, settings: StudySettings
) -> str | None:
    if is_named(column, settings.ignore):
        return "listed under ignore"
    if names.folded(column.name) in (*names.MEANS, "total", "sum"):
        return _SUMMARY
    if names.key(column.name) in names.ALSO_ATTRIBUTES and _looks_scored(rows, key, top):
        return _NAMESAKE
    if names.is_bookkeeping(column.name):
        return "its name is that of a code, a time, a comment or a personal detail"
    text = pl.col("text")
    rows = rows.select("panelist", "product", "session", "block", text=pl.col(key))
    given = rows.filter(~cells.is_missing(text)).with_columns(value=cells.number(text))
    if given.is_empty():
        return _EMPTY if settings.blank is None else None
    value = pl.col("value")
    score_like = given.select((value.is_not_null() | text.str.contains(_SCORE_LIKE)).mean()).item()
    if score_like < 0.5:
        return _TEXT if score_like < 0.2 else _PART_TEXT
    if given["text"].n_unique() == 1:
        return None
    steps = value.diff().over("block").drop_nulls()
    # Sorting the rows shuffles a counter, but it still holds each number once.
    whole = (value == value.floor()).all()
    counts = (value.n_unique() == pl.len()) & (value.max() - value.min() + 1 == pl.len())
    if given.select(((steps == 1).all() | (whole & counts)) & (steps.len() >= 11)).item():
        return "it numbers the rows"
    # Where empty means "not perceived", the empty cells show that the scores vary.
    evidence = given if settings.blank is None else rows
    for role in ("panelist", "product", "session"):
        if _is_fixed_per(evidence, role):
            return _PER.format(role)
    scale = settings.scale_of(column.name)
    small = top <= 100 and (scale is None or scale[1] <= 100)
    if small and given.select(whole & (value.min() >= 100)).item():
        return _CODES
    return None


def _is_fixed_per(rows: pl.DataFrame, role: str) -> bool:
    # With few panelists or products, true scores can stay the same by chance.
    if rows["panelist"].n_unique() < 3 or rows["product"].n_unique() < 2:
        return False
    groups = rows[role].n_unique()
    return len(rows) >= max(2 * groups, groups + 6) and rows.n_unique([role, "text"]) == groups
