"""Expressions that read cells of text."""

import polars as pl

from dagster_taste.reading.names import MISSING


def is_missing(text: pl.Expr) -> pl.Expr:
    return text.is_null() | text.str.to_lowercase().is_in(MISSING)


def number(text: pl.Expr) -> pl.Expr:
    """The finite number in a cell, with a decimal point or comma, and 52% as 52; otherwise null."""
    # A no-break space can only be grouping thousands.
    spelling = {",": ".", "−": "-", "–": "-", "\u00a0": "", "\u202f": ""}
    value = text.str.replace_many(spelling).str.strip_chars_end("% ").cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def whole(text: pl.Expr) -> pl.Expr:
    """A whole number from 0 up; null for 1.000, which may be one or a thousand."""
    value = number(text)
    plain = value.is_between(0, 1e9, closed="left") & (value == value.floor())
    return pl.when(plain & ~text.str.contains(r"[.,]000$")).then(value).cast(pl.Int64)


def word(text: pl.Expr) -> pl.Expr:
    """An answer without case or closing punctuation, and 1.0 as 1."""
    return folded(text).str.replace(r"^(\d)[.,]00?$", "${1}").str.strip_chars_end(".!:")


def folded(text: pl.Expr) -> pl.Expr:
    """A label without case, stray spaces or full-width letters."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
