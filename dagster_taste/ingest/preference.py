"""A preference trial's entries as judgements, each naming the product chosen."""

import polars as pl

from dagster_taste.ingest import cells, labels, names
from dagster_taste.ingest.entries import Entries, Layout
from dagster_taste.ingest.log import Log, Unreadable, cell
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed
from dagster_taste.tables.records import JUDGEMENTS

_A, _B, _CHOICE = pl.col("product_a"), pl.col("product_b"), pl.col("choice")
_SAID = cells.folded(_CHOICE)
_NO_CHOICE = cells.is_missing(_CHOICE) | _SAID.is_in(names.NO_PREFERENCE)


def _tidy(entries: Entries, settings: StudySettings, log: Log) -> pl.DataFrame:
    for column in entries.others.values():
        log.took(column.header, "left out", "it has no role in a preference trial")
    rows = labels.without_addresses(entries.rows, log)
    if rows.is_empty():
        return JUDGEMENTS.frame()
    served = entries.has("product_a")
    if not rows.select(served.all()).item():
        first, second = settings.products or _chosen_products(rows.filter(~served), log)
        why = "products in study.toml" if settings.products else "the two products chosen"
        log.took("(none)", "product_a and product_b", why)
        rows = rows.with_columns(
            product_a=pl.when(served).then(_A).otherwise(pl.lit(first)),
            product_b=pl.when(served).then(_B).otherwise(pl.lit(second)),
        )
    needed = {"product_a": served, "product_b": served}
    for role in ("panelist", "batch", "pair"):
        needed[role] = pl.lit(rows[role].count() > 0)
        rows = labels.respell(rows, [role], log)
    rows = labels.respell(labels.require(rows, needed, log), ["product_a", "product_b"], log)
    rows = _read_counts(rows, entries.has("count"), log)
    return JUDGEMENTS.frame(rows.with_columns(choice=_choice(rows, settings)))


def _chosen_products(rows: pl.DataFrame, log: Log) -> tuple[str, str]:
    chosen = labels.respell(rows.filter(~_NO_CHOICE), ["choice"], log)["choice"].unique().sort()
    said = set(map(names.folded, chosen))
    if len(chosen) == 2 and not said <= {*names.YES, *names.NO}:
        return chosen[0], chosen[1]
    source = rows["source_file"][0]
    message = (
        f"{source} does not say which two products were compared: its answers are "
        f"{listed(map(cell, chosen)) or 'all empty'}. Add product_a and product_b columns, or "
        'write products = ["one", "other"] in study.toml; yes, true and 1 mean the first.'
    )
    raise Unreadable("missing_products", message, source)


def _choice(rows: pl.DataFrame, settings: StudySettings) -> pl.Expr:
    """The product that each answer means. One that fits neither stays, for validation to show."""
    a, b = cells.folded(_A), cells.folded(_B)
    products = pl.concat([rows.select(p=a), rows.select(p=b)])["p"].unique().to_list()
    said = set(rows.select(_SAID).to_series().unique()) - set(products)
    choice = (
        pl.when(a == _SAID)
        .then(_A)
        .when(b == _SAID)
        .then(_B)
        .when(_SAID.is_in(products))
        .then(_CHOICE)
        .when(_NO_CHOICE)
        .then(None)
    )
    # Beside 2, the answer 1 is a position, and 0 could mean anything; beside 0, it is a yes.
    unclear = ["0"] if "2" in said else []
    if settings.products:
        for words, product in zip((names.YES, names.NO), settings.products, strict=True):
            means = _SAID.is_in([w for w in words if not (unclear and w.isdigit())])
            name = pl.lit(product).str.normalize("NFC").str.strip_chars()
            choice = choice.when(means & (a == cells.folded(name))).then(_A)
            choice = choice.when(means & (b == cells.folded(name))).then(_B)
            choice = choice.when(means).then(_CHOICE)
    return (
        choice.when(_SAID.is_in(names.FIRST))
        .then(_A)
        .when(_SAID.is_in(names.SECOND))
        .then(_B)
        .when(_CHOICE.str.contains("@", literal=True))
        .then(pl.lit("an e-mail address"))
        .otherwise(_CHOICE)
    )


def _read_counts(rows: pl.DataFrame, counted: pl.Expr, log: Log) -> pl.DataFrame:
    count = pl.when(counted).then(cells.whole(pl.col("count"))).otherwise(1)
    log.add_rows(
        "not_a_count",
        "error",
        rows.filter(count.is_null()),
        "A count is not a whole number",
        "Write how many people gave the answer, in digits only.",
        lambda row: f" holds {cell(row['count'] or '')}",
    )
    return rows.with_columns(count=count).filter(pl.col("count") > 0)


LAYOUT = Layout(
    required=("choice",),
    optional=("panelist", "batch", "pair", "count"),
    together=("product_a", "product_b"),
    noun="answers",
    tidy=_tidy,
)
