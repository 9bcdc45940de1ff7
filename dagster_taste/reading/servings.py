"""Rows that cannot be told apart as servings, and what would tell them apart."""

from collections.abc import Iterable
from itertools import combinations

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.ages import age
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.study import listed


def refuse_unnamed_factors(rows: pl.DataFrame, entries: Entries) -> None:
    """Stops where a column such as Day or Temperature explains why people score a product again.

    Without it the rows would pass for replicates, or for mistakes.
    """
    sitting = pl.col("session").fill_null(pl.col("block").cast(pl.String))
    rows = rows.with_columns(
        serving=pl.struct(
            "panelist", "product", "replicate", "attribute", "time", "as_served", sitting
        ).hash()
    )
    again = rows.drop_nulls(["panelist", "product"]).filter(pl.len().over("serving") > 1)
    # Positions tell a few blind duplicates apart, whatever their codes.
    share = 0.5 if again["position"].count() else 0.1
    if len(again) < share * len(rows) or again["serving"].n_unique() < 4:
        return
    times = again.group_by("serving").len().select(pl.median("len")).item()

    def is_factor(key: str) -> bool:
        if 10 * again[key].null_count() > len(again) or entries.others[key].ignored:
            return False
        # Each person may have come on days of their own, but a time stamp explains nothing.
        worded = not again.select(cells.number(pl.col(key)).count()).item()
        dates = worded and 2 * again.n_unique(["panelist", key]) <= len(again)
        return dates or 1 < again[key].drop_nulls().n_unique() <= times

    factors = list(filter(is_factor, entries.others))
    if keys := telling_apart(again, ["serving"], factors):
        numeric = again.select(age(pl.col(keys[0])).is_not_null().all()).item()
        headers = [entries.others[key].header for key in keys]
        plain = (
            not may_count_repeats(again, "product", keys)
            and names.key(headers[0]) not in names.ROLE_NAMES["attribute"]
        )
        raise _unnamed_factor(again, headers, numeric, plain, entries)


def telling_apart(rows: pl.DataFrame, labels: list[str], factors: list[str]) -> tuple[str, ...]:
    """The fewest of the `factors` that, with the `labels`, leave nearly no two rows alike.

    Several scores would do so too, but their combinations do not come again as a design's do.
    """
    enough = 0.97 * len(rows := rows.head(20_000))
    for size in range(5):
        for keys in combinations(factors[: 12 if size < 3 else 8], size):
            if rows.n_unique([*labels, *keys]) >= enough and (
                size < 2 or 3 * rows.n_unique(keys) <= len(rows)
            ):
                return keys
    return ()


def may_count_repeats(rows: pl.DataFrame, product: str, factors: Iterable[str]) -> bool:
    """Whether a factor runs 1, 2, 3 or A, B, C, or gives each product codes of its own."""
    for factor in factors:
        levels = sorted(set(rows[factor].drop_nulls().str.to_lowercase()))
        counts = "".join(levels) in ("123456789"[: len(levels)], "abcdefghi"[: len(levels)])
        own_codes = factor != product and rows.n_unique([factor, product]) == len(levels)
        if counts or own_codes or "first" in levels:
            return True
    return False


def _unnamed_factor(
    again: pl.DataFrame, headers: list[str], numeric: bool, plain: bool, entries: Entries
) -> Unreadable:
    def joining(role: str, more: list[str]) -> dict[str, object]:
        columns = [*entries.headers.get(role, []), *more]
        return {role: columns if len(columns) > 1 else columns[0]}

    first = again.filter(pl.col("serving") == pl.col("serving").first())
    source, row, panelist, product = first.select(
        "source_file", "source_row", "panelist", "product"
    ).row(0)
    options = [
        ("If it makes them different products", {"columns": joining("product", headers)}),
        ("If it is the sitting", {"columns": joining("session", headers)}),
    ]
    timed = [h for h in headers if any(word in names.key(h) for word in names.SITTINGS)]
    if timed == headers:
        options.reverse()
    elif timed:
        both = joining("session", timed) | joining(
            "product", [h for h in headers if h not in timed]
        )
        options.insert(
            0, ("If one is the sitting, and the other part of the product", {"columns": both})
        )
    if len(headers) == 1 and numeric:
        options.append(("If it is the samples' age", {"columns": {"time": headers[0]}}))
    # A lone number could be a dose, an age or a count of sittings.
    offer = options[0][1] if plain and not (len(headers) == 1 and numeric) else None
    return Unreadable(
        "unnamed_factor.repeats",
        *options,
        file=source,
        row=row,
        offer=offer,
        panelist=panelist,
        product=product,
        rows=listed(first["source_row"]),
        headers=listed(headers),
    )


def refuse_shared_names(scores: pl.DataFrame, log: Log) -> None:
    """Nobody tastes two products at one position, and again at the next."""
    sitting = ["panelist", "session", "replicate"]
    servings = scores.drop_nulls("position").unique(
        [*sitting, "position", "product"], maintain_order=True
    )
    doubled = (
        servings.with_columns(
            beside=pl.len().over(*sitting, "position") > 1,
            twice=pl.len().over(*sitting, "product", "time", "as_served") > 1,
        )
        .filter(((pl.col("beside") & pl.col("twice")).sum() >= 3).over(sitting), "beside")
        .unique("panelist", maintain_order=True)
    )
    left_out = [{"panelist": who, "reason": "two people"} for who in doubled["panelist"].head(10)]
    log.add_rows(
        "two_at_one_position",
        doubled,
        ("To do without them", {"exclude": left_out}),
        detail=lambda row: f" (panelist {row['panelist']}, session {row['session']})",
    )
