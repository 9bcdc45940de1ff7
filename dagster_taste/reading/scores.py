"""Entries, wide or long, as one row per score."""

import re
from collections.abc import Iterable

import polars as pl

from dagster_taste.reading import cells, labels, limits
from dagster_taste.reading.absences import (
    refuse_empty_spikes,
    warn_of_empty_sittings,
    warn_of_unscored,
    without_codes,
    without_unused_ballots,
)
from dagster_taste.reading.ages import read_ages, unit_in
from dagster_taste.reading.attributes import choose_attributes
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Lines, Log, Option, cell
from dagster_taste.reading.servings import refuse_shared_names, refuse_unnamed_factors
from dagster_taste.reading.sessions import fill_replicates, fill_sessions, respell_sessions
from dagster_taste.reading.wordings import BUILT_IN, recoded, with_missing_codes
from dagster_taste.settings import ScoredSettings
from dagster_taste.tables.records import SCORES
from dagster_taste.text.addresses import without_domains
from dagster_taste.text.spelling import matches, new_names

_SERVING = ["panelist", "product", "session", "replicate", "position", "time", "as_served"]
_SOURCE = ["source_file", "source_row", "block", "part", "factors"]
_SCORE = pl.col("score")


def tidy_scores(entries: Entries, settings: ScoredSettings, log: Log) -> pl.DataFrame:
    rows = _labelled(entries.rows, settings, log)
    if "time" in rows:
        rows = recoded(rows, ["time"], settings)
    if "time" in entries.headers:
        unit = unit_in(rows["time"], entries.headers["time"][0])
        log.settled["columns"] = settings.columns.model_copy(update={"time": unit})
    rows = read_ages(rows, entries.headers.get("time", [""])[0], log)
    refuse_unnamed_factors(rows, entries)
    answers = ["score", *(key for key, column in entries.others.items() if not column.ignored)]
    rows = recoded(rows, answers, settings, BUILT_IN)
    rows = with_missing_codes(rows, ["position"], settings)
    is_long = entries.has("score")
    spiked = settings.spiked(rows["product"].drop_nulls().unique())
    keep_empty = bool(spiked) or settings.blank is not None
    wide = _from_wide(rows.filter(~is_long), entries, keep_empty, settings, log)
    long = rows.filter(is_long).select(wide.columns)
    if spiked:
        long = _with_unlisted(long, spiked.values())
    scores = pl.concat([wide, long])
    if spiked and settings.blank is None:
        if "" not in settings.missing:
            refuse_empty_spikes(scores, spiked, settings, log)
        scores = scores.drop_nulls("score")
    limits.refuse_scores(len(scores), scores["attribute"].n_unique())

    # An unused row of a template lacks labels, but it lacks scores too.
    unused = cells.is_missing(_SCORE) & pl.any_horizontal(pl.col("panelist", "product").is_null())
    scores = _read_numbers(scores.filter(~unused), settings, log)
    needed = {r: pl.col(r).is_not_null().any().over("block") for r in ("session", "replicate")}
    always = dict.fromkeys(["panelist", "product", "attribute"], pl.lit(True))
    scores = _read_positions(
        labels.require(scores, always | needed, settings, log), entries, settings, log
    )
    if scores.is_empty():
        return SCORES.frame()
    warn_of_unscored(rows, scores, log)
    scores = fill_sessions(without_codes(scores, settings, log), log)
    if settings.blank is not None and spiked:
        warn_of_empty_sittings(scores, pl.col("marked"), log)
    elif settings.blank is not None:
        scores = without_unused_ballots(scores, log)
    refuse_shared_names(scores, log)
    scores = fill_replicates(scores, log)
    scores = scores.with_columns(factors=_one_set_of_levels(scores))
    return SCORES.frame(scores.sort("block", "source_row", maintain_order=True))


def _one_set_of_levels(scores: pl.DataFrame) -> pl.Expr:
    """Products that were merged under a new name have no levels."""
    if not scores["factors"].count():
        return pl.col("factors")
    levels = scores.select("product", "factors").unique().sort("factors")
    single = cells.folded(pl.col("factors")).n_unique() == 1
    levels = levels.group_by("product").agg(pl.when(single).then(pl.first("factors")))
    clean = {name: text and without_domains(text) for name, text in levels.rows()}
    return pl.col("product").replace_strict(clean, return_dtype=pl.String)


SCORED = RowFormat(
    required=("panelist", "product"),
    optional=("session", "replicate", "position"),
    together=("attribute", "score"),
    noun="scores",
    tidy=tidy_scores,
)


def _labelled(rows: pl.DataFrame, settings: ScoredSettings, log: Log) -> pl.DataFrame:
    # A program that has seen an empty cell in the column writes session 1 as 1.0.
    rows = rows.with_columns(
        pl.col("session", "replicate").str.replace(r"^([0-9]+)[.,]0+$", "${1}")
    )
    rename, sitting = settings.rename, ["session", "replicate", "block"]
    rows = labels.tidied(rows, ["session"], [], rename.session, log)
    rows = respell_sessions(labels.tidied(rows, ["replicate"], [], {}, log), log)
    rows = labels.tidied(
        rows, ["panelist"], [*sitting, "product", "position", "attribute"], rename.panelist, log
    )
    # Products that are given one name are still separate servings.
    served = cells.folded(pl.col("product")) if rename.product else pl.lit("")
    rows = rows.with_columns(as_served=served)
    rows = labels.tidied(rows, ["product"], [*sitting, "panelist"], rename.product, log)
    given = rows["attribute"].drop_nulls().unique().to_list()
    renamed = new_names(rename.attribute, given)
    ignored = matches(settings.ignore, [*given, *renamed.values()])
    ignored_rows = pl.col("attribute").is_in(
        [a for a in given if a in ignored or renamed.get(a) in ignored]
    )
    rows = rows.filter(~ignored_rows.fill_null(False))
    return labels.tidied(
        rows, ["attribute"], [*sitting, "panelist", "product"], rename.attribute, log
    )


def _from_wide(
    rows: pl.DataFrame, entries: Entries, keep_empty: bool, settings: ScoredSettings, log: Log
) -> pl.DataFrame:
    long_blocks = set(entries.blocks_with["score"])
    others = {}
    for key, column in entries.others.items():
        if set(column.blocks) <= long_blocks:
            log.took(column.header, "left out", "the scores are in the score column")
        else:
            others[key] = column
    attributes = (
        choose_attributes(rows, others, entries.headers["product"], settings, log)
        if len(rows) and others
        else {}
    )
    counts = (rows[key].count() if settings.blank is None else len(rows) for key in attributes)
    limits.refuse_scores(sum(counts), len(attributes))
    stacked = [
        rows.select(*_SERVING, *_SOURCE, attribute=pl.lit(column.name), score=pl.col(key)).filter(
            pl.col("block").is_in(column.blocks),
            _SCORE.is_not_null() | pl.lit(keep_empty),
        )
        for key, column in attributes.items()
    ]
    none = rows.select(*_SERVING, *_SOURCE, "attribute", "score").clear()
    return pl.concat([none, *stacked], rechunk=True)


def _with_unlisted(long: pl.DataFrame, defects: Iterable[str]) -> pl.DataFrame:
    """A long file may list only what was perceived. Each serving gets its other defects, empty."""
    names = list(matches(list(defects), long["attribute"].drop_nulls().unique()))
    serving = [*_SERVING, "block"]
    unlisted = (
        long.unique(serving, keep="first", maintain_order=True)
        .drop("attribute", "score")
        .join(pl.DataFrame({"attribute": names}, {"attribute": pl.String}), how="cross")
        .join(long, on=[*serving, "attribute"], how="anti", nulls_equal=True)
    )
    return pl.concat(
        [long.filter(pl.any_horizontal(pl.col("attribute", "score").is_not_null())), unlisted],
        how="diagonal",
    )


def _read_numbers(scores: pl.DataFrame, settings: ScoredSettings, log: Log) -> pl.DataFrame:
    blank = pl.lit(settings.blank, pl.Float64)
    scores = scores.with_columns(
        text=_SCORE,
        marked=_SCORE.is_not_null(),
        score=pl.when(_SCORE.is_null()).then(blank).otherwise(cells.number(_SCORE)),
    )
    unread = scores.filter(_SCORE.is_null()).filter(~cells.is_missing(pl.col("text")))
    options, offer = _options_for(unread, scores, settings)
    log.add_rows(
        "not_a_number",
        unread,
        *options,
        detail=lambda row: (
            f", column {row['attribute']} holds {cell(row['text'])} "
            f"(panelist {row['panelist']}, product {row['product']})"
        ),
        offer=offer,
    )
    return scores.drop_nulls("score").drop("text")


def _options_for(
    unread: pl.DataFrame, scores: pl.DataFrame, settings: ScoredSettings
) -> tuple[list[Option], Lines | None]:
    """Words that are many or common are answers, and only the user knows their order."""
    texts = unread["text"].unique().sort().head(41).to_list()
    attributes = unread["attribute"].drop_nulls().unique(maintain_order=True).to_list()
    if not texts or len(texts) > 40:
        ignore = {"ignore": [*settings.ignore, *attributes]}
        return [("If the column is no attribute", ignore)], None
    meant = {text: _likely_value(text) for text in texts}
    words = [text for text in texts if meant[text] is None]
    lines: Lines = {"labels": {text: "..." if x is None else x for text, x in meant.items()}}
    if not words:
        return [("To read them as their numbers", lines)], lines
    options: list[Option] = [("With each word's number in place of the dots", lines)]
    asked = scores.filter(pl.col("attribute").is_in(attributes))
    if len(words) < 3 and 5 * unread["text"].is_in(words).sum() <= len(asked):
        options.append(("If they mean no answer", {"missing": [*settings.missing, *words]}))
    return options, None


def _likely_value(text: str) -> float | None:
    """The number in `7 - strong`, or the middle of `5-6`."""
    number = r"\d+(?:[.,]\d+)?"
    span, words = rf"({number})\s*(?:-|–|to)\s*({number})", r"[^\W\d]\D*?"
    found = re.fullmatch(rf"{span}|(-?{number})\W+{words}|{words}[(=:-] ?({number})\)?", text)
    values = [float(each.replace(",", ".")) for each in found.groups() if each] if found else []
    return sum(values) / len(values) if values else None


def _read_positions(
    scores: pl.DataFrame, entries: Entries, settings: ScoredSettings, log: Log
) -> pl.DataFrame:
    position = pl.col("position")
    unread = scores.filter(cells.whole(position).is_null(), ~cells.is_missing(position))
    ignore = [*settings.ignore, *entries.headers.get("position", [])]
    log.add_rows(
        "not_a_position",
        unread.unique(["source_file", "source_row"]),
        ("To do without them", {"ignore": ignore}),
        detail=lambda row: f" holds {cell(row['position'])}",
    )
    return scores.with_columns(position=cells.whole(position))
