"""Telling a log of many days' lots, or of several products', from one tasting."""

import re

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.log import Lines, quoted
from dagster_taste.reading.parts import days_of
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, matches

_CONTROL = re.compile(r"(?i)(?<![a-z])(control|ctrl|reference|ref|standard)(?![a-z])")
_OF_A_SERVING = ("panelist", "session", "replicate", "position", "attribute", "score", "time")


def refuse_log(contents: Contents, control: str | None, **more: str) -> None:
    """Stops where lots would be judged together that have nothing to do with each other.

    `control` is the setting. Without it, controls are known by their usual names. The offer
    includes any `more` settings.
    """
    settings, rows = contents.settings, _by_header(contents)
    controls = {header: _controls(rows[header], control) for header in rows.columns}
    mixed = [h for h, own in controls.items() if 0 < len(own) < rows[h].drop_nulls().n_unique()]
    offered = contents.roles.offered(contents.fullest.headers)
    role_of = {folded(contents.fullest.headers[c]): r for r, own in offered.items() for c in own}
    if settings.split == [] or not mixed:
        return
    lot = next((header for header in mixed if role_of.get(folded(header)) == "product"), mixed[0])
    ignored = matches(settings.ignore, rows.columns)
    others = [h for h in rows.columns if h != lot and h not in ignored]
    others = [h for h in others if not matches(settings.split or [], [h])]
    dates = [h for h in others if _is_date(rows[h])]
    days = {h: pl.Series(map(days_of(_texts(rows[h]))[0].get, rows[h])) for h in dates}
    is_control = rows[lot].is_in(controls[lot])
    # Naming the column as the session says that its days are sittings of one study.
    by_date = [
        h
        for h in dates
        if not contents.roles.is_mapped(h) and _lots_change(days[h], rows[lot], is_control)
    ]
    who = [rows[h] for h in others if role_of.get(folded(h)) in _OF_A_SERVING and h not in dates]
    who = [column for column in who if role_of[folded(column.name)] != "score"]
    serving = pl.DataFrame({str(n): x for n, x in enumerate([*who, *days.values(), rows[lot]])})
    by_product = [
        h
        for h in others
        if h not in dates and role_of.get(folded(h)) not in _OF_A_SERVING
        if not (contents.roles.is_mapped(h) or names.asks_for_words(h))
        if _has_own_controls(rows[h], rows[lot], is_control, serving)
    ]
    if not (by_date or by_product):
        return
    reasons = [f"its lots change with {quoted(header)}" for header in by_date[:1]]
    reasons += [f"each {quoted(header)} has a control of its own" for header in by_product[:1]]
    lines: Lines = {
        **more,
        "split": [*(by_date or dates)[:1], *(settings.split or []), *by_product[:1]],
    }
    if not control and len(controls[lot]) > 1 and by_product:
        words = {found[1].lower() for name in controls[lot] if (found := _CONTROL.search(name))}
        lines |= {"control": f"*{words.pop()}*"} if len(words) == 1 else {}
    options = [("To judge each by itself", lines)]
    if not settings.split:
        options.append(("If it is one study", {"split": []}))
    block = contents.fullest
    raise block.unreadable("log_of_lots", *options, offer=lines, signs=listed(reasons))


def _by_header(contents: Contents) -> pl.DataFrame:
    """The rows of all tables, under the fullest one's headers."""
    wanted = {folded(header): header for header in contents.fullest.headers.values()}
    frames = []
    for block in contents.blocks:
        own = {wanted.get(folded(header)): column for column, header in block.headers.items()}
        frames.append(pl.DataFrame({h: block.rows[column] for h, column in own.items() if h}))
    return pl.concat(frames, how="diagonal")


def _texts(column: pl.Series) -> list[str]:
    return column.drop_nulls().unique().to_list()


def _controls(column: pl.Series, control: str | None) -> list[str]:
    texts = _texts(column)
    return list(matches([control], texts)) if control else list(filter(_CONTROL.search, texts))


def _is_date(column: pl.Series) -> bool:
    first = _texts(column.drop_nulls().head(50))
    return 2 * len(days_of(first)[0]) > len(first)


def _lots_change(days: pl.Series, lots: pl.Series, is_control: pl.Series) -> bool:
    """The same lots on two days are replicates."""
    tasted = pl.DataFrame({"day": days, "lot": lots}).filter(~is_control).drop_nulls().unique()
    return len(tasted) < tasted["day"].n_unique() * tasted["lot"].n_unique()


def _has_own_controls(
    column: pl.Series, lots: pl.Series, is_control: pl.Series, serving: pl.DataFrame
) -> bool:
    """Whether several of its values have a control, and lots that no other value has."""
    rows = pl.DataFrame({"value": column, "lot": lots, "control": is_control}).drop_nulls()
    rows = rows.with_columns(cells.folded(pl.col("value", "lot")))
    tasted = rows.filter(~pl.col("control")).unique()
    with_both = set(rows.filter("control")["value"]) & set(tasted["value"])
    if len(with_both) < 2 or 3 * rows["value"].n_unique() > len(rows):
        return False
    # Small numbers are scores, unless the header says that they are codes.
    numbers = rows.select(cells.number(pl.col("value"))).to_series()
    if not numbers.null_count() and numbers.lt(100).any() and not names.is_bookkeeping(column.name):
        return False
    # Products may number their lots alike. Then only this column tells servings apart.
    worded = rows["value"].str.contains(r"\p{L}").all()
    apart = serving.n_unique() < serving.with_columns(value=column).n_unique() == len(serving)
    return tasted["lot"].is_unique().all() or bool(worded and apart)
