"""A profiling study's entries, wide or long, as one row per score."""

import polars as pl

from dagster_taste.ingest import cells, labels, limits, names
from dagster_taste.ingest.attributes import choose_attributes
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, RowFormat
from dagster_taste.ingest.log import Log, cell, quoted
from dagster_taste.ingest.sessions import fill_replicates, fill_sessions, respell_sessions
from dagster_taste.study import listed
from dagster_taste.study_files import SETTINGS_FILE
from dagster_taste.tables.records import SCORES
from .settings import ProfileSettings

_LABELS = ["panelist", "product", "session", "replicate"]
_SERVING = [*_LABELS, "position", "source_file", "source_row", "block", "part"]
_SCORE = pl.col("score")


def claim(contents: Contents) -> Claim:
    labels = contents.offered & {"panelist", "product"}
    if len(labels) == 2 and "choice" not in contents.roles.given:
        return Claim.CLEAR
    return Claim.FAINT if labels else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    return RowFormat(
        required=("panelist", "product"),
        optional=("session", "replicate", "position"),
        together=("attribute", "score"),
        noun="scores",
        tidy=_tidy,
    )


def _tidy(entries: Entries, settings: ProfileSettings, log: Log) -> pl.DataFrame:
    # A program that has seen an empty cell in the column writes session 1 as 1.0.
    rows = entries.rows.with_columns(
        pl.col("session", "replicate").str.replace(r"^([0-9]+)[.,]0+$", "${1}")
    )
    rows = labels.without_addresses(rows, log)
    for role in (*_LABELS, "attribute"):
        rows = labels.respell(rows, [role], log)
    rows = respell_sessions(rows, log)
    is_long = entries.has("score")
    wide = _from_wide(rows.filter(~is_long), entries, settings, log)
    ignored = cells.folded(pl.col("attribute")).is_in([names.folded(a) for a in settings.ignore])
    long = rows.filter(is_long & ~ignored.fill_null(False)).select(wide.columns)
    scores = pl.concat([wide, long])
    limits.refuse_scores(len(scores), scores["attribute"].n_unique())

    # An unused row of a template lacks labels, but it lacks scores too.
    unused = cells.is_missing(_SCORE) & pl.any_horizontal(pl.col("panelist", "product").is_null())
    scores = _read_scores(scores.filter(~unused), settings, log)
    needed = {role: pl.col(role).is_not_null().any().over("block") for role in _LABELS[2:]}
    always = dict.fromkeys(["panelist", "product", "attribute"], pl.lit(True))
    scores = _read_positions(labels.require(scores, always | needed, log), log)
    if scores.is_empty():
        return SCORES.frame()
    scores = fill_replicates(fill_sessions(scores, log), log)
    _refuse_unknown_answers(scores, settings, log)
    return SCORES.frame(scores.sort("block", "source_row", maintain_order=True))


def _from_wide(
    rows: pl.DataFrame, entries: Entries, settings: ProfileSettings, log: Log
) -> pl.DataFrame:
    long_blocks = set(entries.blocks_with["score"])
    others = {}
    for key, column in entries.others.items():
        if set(column.blocks) <= long_blocks:
            log.took(column.header, "left out", "the scores are in the score column")
        else:
            others[key] = column
    attributes = choose_attributes(rows, others, settings, log) if len(rows) else {}
    counts = (rows[key].count() if settings.blank is None else len(rows) for key in attributes)
    limits.refuse_scores(sum(counts), len(attributes))
    stacked = [
        rows.select(*_SERVING, attribute=pl.lit(column.name), score=pl.col(key)).filter(
            pl.col("block").is_in(column.blocks),
            _SCORE.is_not_null() | pl.lit(settings.blank is not None),
        )
        for key, column in attributes.items()
    ]
    return pl.concat([rows.select(*_SERVING, "attribute", "score").clear(), *stacked], rechunk=True)


def _read_scores(scores: pl.DataFrame, settings: ProfileSettings, log: Log) -> pl.DataFrame:
    blank = pl.lit(settings.blank, pl.Float64)
    scores = scores.with_columns(
        text=_SCORE, score=pl.when(_SCORE.is_null()).then(blank).otherwise(cells.number(_SCORE))
    )
    log.add_rows(
        "not_a_number",
        "error",
        scores.filter(_SCORE.is_null()).filter(~cells.is_missing(pl.col("text"))),
        "A score is not a number",
        "Correct or empty the cell. If it is no attribute, list it under ignore in study.toml.",
        lambda row: f", column {row['attribute']} holds {cell(row['text'])}",
    )
    return scores.drop_nulls("score").drop("text")


def _read_positions(scores: pl.DataFrame, log: Log) -> pl.DataFrame:
    position = pl.col("position")
    log.add_rows(
        "not_a_position",
        "error",
        scores.filter(cells.whole(position).is_null(), ~cells.is_missing(position)).unique(
            ["source_file", "source_row"]
        ),
        "A serving position is not a whole number",
        "Number the servings 1, 2, 3, or list the column under ignore in study.toml.",
        lambda row: f" holds {cell(row['position'])}",
    )
    return scores.with_columns(position=cells.whole(position))


def _refuse_unknown_answers(rows: pl.DataFrame, settings: ProfileSettings, log: Log) -> None:
    """A misspelt target would otherwise leave accuracy unmeasured, or measured on too little."""
    scored = set(rows.select("product", "attribute").unique().rows())
    products = {product for product, _ in scored}
    unknown = [
        f"{quoted(each.attribute)} of {quoted(each.product)}"
        for each in settings.target
        if (each.product, each.attribute) not in scored
    ]
    unknown += [
        quoted(name) for group in settings.duplicates for name in group if name not in products
    ]
    if unknown:
        message = (
            f"study.toml gives known answers for {listed(unknown)}, which the files do not score. "
            "Spell products and attributes as `taste check --rows` shows them."
        )
        log.add("bad_settings", "error", message, SETTINGS_FILE)
