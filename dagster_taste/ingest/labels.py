"""Labels of panelists, products and the like: present, spelt one way, and perhaps excluded."""

import polars as pl

from dagster_taste.ingest import cells
from dagster_taste.ingest.log import Log, Unreadable, quoted
from dagster_taste.settings import Exclusion
from dagster_taste.study import listed


def require(rows: pl.DataFrame, needed: dict[str, pl.Expr], log: Log) -> pl.DataFrame:
    """The rows that have each role's label wherever its condition holds. The rest are errors."""
    for role, applies in needed.items():
        lacking = applies & pl.col(role).is_null()
        log.add_rows(
            "missing_label",
            "error",
            rows.filter(lacking).unique(["source_file", "source_row"]),
            f"The {role} is empty",
            f"Fill in the {role} on every row, or delete the row.",
        )
        rows = rows.filter(~lacking)
    return rows


def respell(rows: pl.DataFrame, columns: list[str], log: Log) -> pl.DataFrame:
    """Of labels that differ only in case or spaces, the commonest spelling wins."""
    counts = pl.concat([rows[c].alias("label") for c in columns]).drop_nulls().value_counts()
    changes = (
        counts.sort("count", "label", descending=[True, False])
        .with_columns(usual=pl.col("label").first().over(cells.folded(pl.col("label"))))
        .filter(pl.col("label") != pl.col("usual"))
    )
    if changes.is_empty():
        return rows
    pairs = changes.select("label", "usual").rows()
    read_as = listed(f"{quoted(label)} as {quoted(usual)}" for label, usual in pairs)
    message = f"Labels that differ only in case or spaces are read as the commonest: {read_as}."
    log.add("respelt_label", "note", message)
    return rows.with_columns(pl.col(columns).replace(dict(pairs)))


def without_addresses(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """Panelists who sign in by e-mail go by what precedes the @: addresses are never stored."""
    given = rows["panelist"].drop_nulls().unique()
    short = given.str.replace(r"^(\S+)@\S+\.\S+$", "${1}")
    if short.equals(given):
        return rows
    if short.str.to_lowercase().n_unique() < given.str.to_lowercase().n_unique():
        message = (
            "Panelists are given as e-mail addresses, which are never stored, and some differ "
            "only after the @. Give each panelist a code."
        )
        raise Unreadable("panelist_addresses", message)
    message = "Panelists are given as e-mail addresses. Only the part before the @ is kept."
    log.add("panelist_addresses", "note", message)
    return rows.with_columns(pl.col("panelist").replace(given, short))


def mark_excluded(rows: pl.DataFrame, exclusions: list[Exclusion], log: Log) -> pl.DataFrame:
    for exclusion in exclusions:
        what = listed(f"{role} {quoted(label)}" for role, label in exclusion.labels.items())
        matches = pl.all_horizontal(_has(rows, *label) for label in exclusion.labels.items())
        if count := len(rows.filter(matches)):
            log.add("excluded", "note", f"{count} rows of {what} are excluded: {exclusion.reason}")
            reason = pl.when(matches).then(pl.lit(exclusion.reason))
            rows = rows.with_columns(pl.col("excluded").fill_null(reason))
        else:
            message = (
                f"study.toml excludes {what}, but no row matches. "
                "Spell the label as the files do, in quotes."
            )
            log.add("unused_setting", "warning", message, "study.toml")
    return rows


def _has(rows: pl.DataFrame, role: str, label: str) -> pl.Expr:
    columns = ["product_a", "product_b"] if role == "product" and role not in rows else [role]
    wanted = cells.folded(pl.lit(label.strip()).str.normalize("NFC"))
    present = [cells.folded(pl.col(column)) == wanted for column in columns if column in rows]
    return pl.any_horizontal(pl.lit(False), *present)
