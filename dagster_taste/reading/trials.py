"""What every kind of product trial reads alike: labels, counts and typed answers."""

from collections.abc import Callable

import polars as pl

from dagster_taste.reading import cells, labels, names
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, Option, Unreadable, cell, quoted
from dagster_taste.reading.wordings import recoded
from dagster_taste.settings import StudySettings

PRODUCTS = ("product_a", "product_b")
_RIGHT_OR_WRONG = (
    "right or wrong, yes or no, or 1 or 0. "
    "For numbers of correct answers, add a column called total"
)
_COMPARISONS = {
    *(name for role in ("product", *PRODUCTS, "pair") for name in names.ROLE_NAMES[role]),
    *names.OTHER_PRODUCT_NAMES,
    *names.words("comparison test testproduct testsample"),
}


def answer_rows(entries: Entries, role: str, settings: StudySettings, log: Log) -> pl.DataFrame:
    """The entries without rows of totals, which would count twice. `role` holds the answers."""
    for column in entries.others.values():
        log.took(column.header, "left out", "it has no role in this kind of trial")
    rows = recoded(entries.rows, [role], settings)
    # A comment may well say "average", but only a row of totals says "total".
    captions = [cells.word(pl.col(c)) for c in (*entries.others, "batch", "pair") if c in rows]
    totals = pl.any_horizontal(pl.lit(False), *(c.is_in(names.TOTAL_ROWS) for c in captions))
    totals = totals.fill_null(False) & pl.col("panelist").is_null()
    log.add_rows("remark_rows.totals", rows.filter(totals))
    return rows.filter(~totals)


def with_products(
    rows: pl.DataFrame, served: pl.Expr, products: tuple[str, str], why: str, log: Log
) -> pl.DataFrame:
    """The rows with these products, wherever the file has no columns for them."""
    log.took("(none)", "product_a and product_b", why)
    return rows.with_columns(
        pl.when(served).then(pl.col(role)).otherwise(pl.lit(product)).alias(role)
        for role, product in zip(PRODUCTS, products, strict=True)
    )


def labelled(
    rows: pl.DataFrame, settings: StudySettings, log: Log, needs_products: bool = True
) -> pl.DataFrame:
    """A label that one row has, every row needs; and each is spelt one way."""
    needs_products = needs_products or any(rows[role].count() for role in PRODUCTS)
    needed = dict.fromkeys(PRODUCTS, pl.lit(needs_products))
    for role in ("panelist", "batch", "pair"):
        if role in rows:
            needed[role] = pl.lit(rows[role].count() > 0)
            renames = settings.rename.panelist if role == "panelist" else {}
            rows = labels.tidied(rows, [role], [], renames, log)
    rows = labels.require(rows, needed, settings, log).with_row_index("answer_row")
    return labels.tidied(rows, list(PRODUCTS), ["answer_row"], settings.rename.product, log).drop(
        "answer_row"
    )


def single_samples(
    rows: pl.DataFrame, settings: StudySettings, log: Log, needs: tuple[str, ...]
) -> pl.DataFrame:
    """`labelled`, where each answer is about one product. That becomes `product_a`."""
    needed = dict.fromkeys(needs, pl.lit(True))
    for role in ("panelist", "product", "session", "replicate"):
        needed.setdefault(role, pl.lit(rows[role].count() > 0))
        rows = labels.tidied(rows, [role], [], getattr(settings.rename, role, {}), log)
    sitting = pl.concat_str("session", "replicate", separator=" ", ignore_nulls=True)
    return labels.require(rows, needed, settings, log).with_columns(
        product_a="product", session=sitting.replace("", None)
    )


def refuse_pooling(
    entries: Entries, instead: Callable[[str], list[Option]], settings: StudySettings
) -> None:
    """Stops where a column that is not read seems to say which comparison each answer is of."""
    for key, column in entries.others.items():
        suspect = names.key(column.header) in _COMPARISONS and not column.ignored
        if suspect and 1 < entries.rows[key].drop_nulls().n_unique() <= len(entries.rows) / 2:
            ignore = ("If it does not", {"ignore": [*settings.ignore, column.header]})
            options = [*instead(column.header), ignore]
            raise Unreadable("ambiguous_column.comparison", *options, header=quoted(column.header))


def with_counts(rows: pl.DataFrame, counted: pl.Expr, log: Log) -> pl.DataFrame:
    count = pl.when(counted).then(cells.whole(pl.col("count"))).otherwise(1)
    unread = rows.filter(count.is_null())
    log.add_rows("not_a_count.count", unread, detail=lambda r: f" holds {cell(r['count'] or '')}")
    return rows.with_columns(count=count).filter(pl.col("count") > 0)


def answered(rows: pl.DataFrame, role: str, log: Log) -> pl.DataFrame:
    """The rows that hold an answer. An empty cell is neither of the two."""
    empty = cells.is_missing(pl.col(role)) | cells.word(pl.col(role)).is_in(names.NO_ANSWER)
    blank, said = rows.filter(pl.col(role).is_null()), rows.filter(~empty)[role].str.to_lowercase()
    if len(blank) > 1 and said.n_unique() == 1:
        options: list[Option] = [("If it means no answer", {"missing": [""]})]
        if role != "answer":
            other = {"labels": {"": int(said[0] in (*names.NO, *names.WRONG))}}
            options.insert(0, ("If it means the opposite", other))
        log.add_rows("ambiguous_answer.empty_or_other", blank, *options, answer=cell(said[0]))
    else:
        log.add_rows("no_answer", rows.filter(empty))
    return rows.filter(~empty)


def with_outcome(
    rows: pl.DataFrame,
    role: str,
    meanings: dict[str, bool],
    log: Log,
    words: str = "same or different",
) -> pl.DataFrame:
    """The rows with what each answer means as `outcome`; none, if any cannot be understood."""
    outcome = cells.word(pl.col(role)).replace_strict(
        meanings, default=None, return_dtype=pl.Boolean
    )
    rows = rows.with_columns(outcome=outcome)
    unknown = rows.filter(pl.col("outcome").is_null())
    log.add_rows(
        "unknown_answer.two_way",
        unknown,
        detail=lambda row: f" holds {cell(row[role])} in the {role} column",
        words=_RIGHT_OR_WRONG if role == "correct" else words,
    )
    return rows.clear() if log.failed and len(unknown) else rows.drop_nulls("outcome")


def meaning(true: tuple[str, ...], false: tuple[str, ...]) -> dict[str, bool]:
    return dict.fromkeys(true, True) | dict.fromkeys(false, False)


CORRECT = meaning((*names.RIGHT, *names.YES), (*names.WRONG, *names.NO))
