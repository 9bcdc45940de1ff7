"""A preference trial's entries as judgements, each naming the product chosen."""

import polars as pl

from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.reading import cells, labels, names, trials
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, cell
from dagster_taste.study import listed
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.text.spelling import folded, new_names

_A, _B, _CHOICE = pl.col("product_a"), pl.col("product_b"), pl.col("choice")
_SAID = cells.folded(_CHOICE)
_WORD = cells.word(_CHOICE)
_NO_CHOICE = cells.is_missing(_CHOICE) | _WORD.is_in([*names.NO_PREFERENCE, *names.NO_ANSWER])


def claim(contents: Contents) -> Claim:
    return Claim.POSSIBLE if contents.offered & {"choice", "product_a"} else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    return RowFormat(
        required=("choice",),
        optional=("panelist", "batch", "pair", "count"),
        together=trials.PRODUCTS,
        tidy=_tidy,
    )


def _tidy(entries: Entries, settings: TrialSettings, log: Log) -> pl.DataFrame:
    rows = trials.answer_rows(entries, "choice", settings, log)
    if rows.is_empty():
        return JUDGEMENTS.frame()
    served = entries.has("product_a")
    if renames := settings.rename.product:
        # A wildcard must not take "no preference" or "first" for a product's name.
        offered = pl.concat([rows[role] for role in trials.PRODUCTS]).drop_nulls().unique()
        named = _SAID.is_in(
            offered.to_frame().select(cells.folded(pl.first())).to_series().to_list()
        )
        chosen = rows.filter(named | (~served & ~_NO_CHOICE))["choice"].unique()
        rows = rows.with_columns(_CHOICE.replace(new_names(renames, chosen)))
    if not rows.select(served.all()).item():
        trials.refuse_pooling(entries, lambda header: [], settings)
        products = settings.products or _chosen_products(rows.filter(~served), log)
        why = "products in study.toml" if settings.products else "the two products chosen"
        rows = trials.with_products(rows, served, products, why, log)
    rows = trials.with_counts(trials.labelled(rows, settings, log), entries.has("count"), log)
    return JUDGEMENTS.frame(rows.with_columns(choice=_choice(rows, settings)))


def _chosen_products(rows: pl.DataFrame, log: Log) -> tuple[str, str]:
    chosen = (
        labels.tidied(rows.filter(~_NO_CHOICE), ["choice"], [], {}, log)["choice"].unique().sort()
    )
    said = set(map(folded, chosen))
    if len(chosen) == 2 and not said <= {*names.YES, *names.NO}:
        return chosen[0], chosen[1]
    answers = listed(map(cell, chosen)) or "all empty"
    raise Unreadable("missing_products", file=rows["source_file"][0], answers=answers)


def _choice(rows: pl.DataFrame, settings: TrialSettings) -> pl.Expr:
    """The product that each answer means. One that fits neither stays, for validation to show."""
    a, b = cells.folded(_A), cells.folded(_B)
    products = pl.concat([rows.select(p=a), rows.select(p=b)])["p"].unique().to_list()
    unnamed = rows.filter(~_SAID.is_in(products))
    _refuse_clashes(unnamed, products)
    said = set(unnamed.select(_WORD).to_series().unique())
    choice = (
        pl.when((_A == _CHOICE) | (_B == _CHOICE))
        .then(_CHOICE)
        .when(a == _SAID)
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
            means = _WORD.is_in([w for w in words if not (unclear and w.isdigit())])
            name = pl.lit(product).str.normalize("NFC").str.strip_chars()
            choice = choice.when(means & (a == cells.folded(name))).then(_A)
            choice = choice.when(means & (b == cells.folded(name))).then(_B)
            choice = choice.when(means).then(_CHOICE)
    return (
        choice.when(_WORD.is_in(names.FIRST))
        .then(_A)
        .when(_WORD.is_in(names.SECOND))
        .then(_B)
        .when(_CHOICE.str.contains("@", literal=True))
        .then(pl.lit("an e-mail address"))
        .otherwise(_CHOICE)
    )


def _refuse_clashes(unnamed: pl.DataFrame, products: list[str]) -> None:
    """With products A and C, an answer B suggests that A, too, may be meant as a position."""
    pairs = [*zip(names.FIRST, names.SECOND, strict=True), *zip(names.YES, names.NO, strict=True)]
    for name, opposite in (*pairs, *(pair[::-1] for pair in pairs)):
        if name in products and len(clashes := unnamed.filter(_WORD.eq(opposite))):
            source, row, said = clashes.select("source_file", "source_row", "choice").row(0)
            answer, product = cell(said), cell(name.title())
            raise Unreadable(
                "ambiguous_answer.opposite", file=source, row=row, answer=answer, product=product
            )
