"""A sample's age in a shelf-life study, which a column such as Day or Week gives."""

import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.log import Log, Unreadable, cell
from dagster_taste.study import listed

_AGE = r"^[^\d.,/:-]{0,12}?(\d{1,5}(?:[.,]\d+)?)[^\d.,/:-]{0,12}$"
_TIME = pl.col("time")
_UNITS = {"h": "Hour", "d": "Day", "w": "Week", "m": "Month", "y": "Year"}
_DAYS = {"Hour": 1 / 24, "Day": 1.0, "Week": 7.0, "Month": 30.0, "Year": 365.0}
_UNIT = r"(?:^|\P{L})(h|hrs?|hours?|d|days?|w|wks?|weeks?|m|mo|months?|y|yrs?|years?)(?:$|\P{L})"


def age(text: pl.Expr) -> pl.Expr:
    """The number in 7, D7, Day 7 or 7 days; otherwise null."""
    return pl.coalesce(cells.number(text), cells.number(text.str.extract(_AGE)))


def _unit(text: pl.Expr) -> pl.Expr:
    """Day in D7, 7 days or Age (days); otherwise null."""
    return cells.folded(text).str.extract(_UNIT).str.head(1).replace(_UNITS)


def unit_in(ages: pl.Series, header: str) -> str:
    """The unit that the cells name or, failing that, the header."""
    named = (
        pl.select(_unit(pl.lit(t)).drop_nulls().mode().sort().first()).item()
        for t in (ages, header)
    )
    return next(filter(None, named), header)


def has_ages(contents: Contents) -> bool:
    """Whether a time column says how old the samples were, rather than when people came."""
    roles = contents.roles
    tables = [(b, roles.offered(b.headers)) for b in contents.blocks]
    tables = [(b, offered) for b, offered in tables if {"time", "product"} <= set(offered)]
    if not tables:
        return False
    block, offered = tables[0]
    header = block.headers[offered["time"][0]]
    units = {unit_in(b.rows[own["time"][0]], b.headers[own["time"][0]]): b for b, own in tables}
    if len(units.keys() & _UNITS.values()) > 1:
        found_in = listed(f"{unit} in {b.grid.source}" for unit, b in units.items())
        raise Unreadable("not_a_time.units", units=found_in)
    if "time" in roles.given or header == "{time}":
        return True
    found = (
        pl.concat(
            b.rows.select(product=pl.concat_str(own["product"]), text=own["time"][0]).unique()
            for b, own in tables
        )
        .drop_nulls()
        .with_columns(time=age(pl.col("text")))
    )
    # A date in three columns, weekdays, and a day for each product are no series.
    dated = len(roles.usual("time", block.headers)) > 1
    again = found.n_unique(["product", "time"]) > found["product"].n_unique()
    if dated or not again or 2 * found["time"].null_count() > len(found):
        return False
    times = found["time"].drop_nulls().unique().sort().to_list()
    if times[0] == 0 or times[-1] - times[0] != len(times) - 1:
        return True
    if {"session", "replicate"} & set(offered) and (len(times) == 2 or "Day" in units):
        return False
    raise Unreadable(
        "unnamed_factor.time",
        ("If it is the sitting", {"columns": {"session": header}}),
        ("If it is their age, in a shelf-life study", {"columns": {"time": header}}),
        file=block.grid.source,
        header=header,
        first=times[0],
        last=times[-1],
    )


def read_ages(rows: pl.DataFrame, header: str, log: Log) -> pl.DataFrame:
    """The rows with `time` as a number. A product, such as a control, may have none."""
    if "time" not in rows or not rows["time"].count():
        return rows.with_columns(time=pl.lit(None, pl.Float64))
    # Weeks among days would be read as days. A bare number is in the header's unit, if it has one.
    written = pl.coalesce(
        _unit(_TIME), cells.folded(_TIME).str.extract(r"(\p{L}{1,3})\p{L}*\W*\d*$")
    )
    bare = pl.select(_unit(pl.lit(header))).item() or ""
    unit = pl.when(age(_TIME) != 0).then(written.fill_null(bare))
    usual = rows.select(
        pl.when((written.is_null() & (age(_TIME) != 0)).any())
        .then(pl.lit(bare))
        .otherwise(unit.drop_nulls().mode().sort().first())
    ).item()
    number = pl.when((unit == pl.lit(usual, pl.String)).fill_null(True)).then(age(_TIME))
    unread = number.is_null() & number.is_not_null().any().over("product") | (
        number.is_null() & ~cells.is_missing(_TIME)
    )
    days = age(_TIME) * _unit(_TIME).replace_strict(_DAYS, default=None) / _DAYS.get(usual, 1)
    # Numbers for some cells would be bare, and so leave the rest in doubt.
    numbered = unread if bare else unread | (written.is_not_null() & unread.any())
    others = rows.filter(numbered).select(_TIME, days=days.round(2).fill_null(0)).drop_nulls()
    meant = dict(others.unique().sort("time").head(20).rows())
    options = [("Or give each its number. For a start", {"labels": meant})] if meant else []
    log.add_rows(
        "not_a_time.cell",
        rows.filter(unread, pl.col("product").is_not_null()),
        *options,
        detail=lambda row: f" holds {cell(row['time'] or '')}",
    )
    return rows.filter(~unread).with_columns(time=number)
