"""A profiling study's entries, wide or long, as one row per score."""

from dataclasses import replace
from itertools import product

import polars as pl

from dagster_taste.analyses.controls import check_controls
from dagster_taste.analyses.margins import check_margin
from dagster_taste.analyses.profiling.settings import ProfileSettings
from dagster_taste.analyses.qualification.answer_key import (
    refuse_ever_present,
    refuse_unscored_spikes,
)
from dagster_taste.reading import cells, names
from dagster_taste.reading.ages import has_ages
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.reading.logs import refuse_log
from dagster_taste.reading.scores import SCORED, tidy_scores
from dagster_taste.reading.segments import hint_at_segments, with_segments
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, matches, new_names


def claim(contents: Contents) -> Claim:
    labels = contents.offered & {"panelist", "product"}
    if len(labels) == 2 and "choice" not in contents.roles.given:
        # Where spikes are named rather than scored, there is a column of answers.
        spiked = contents.settings_of("profile").spiked(
            contents.sample["product"].drop_nulls().unique()
        )
        return (
            Claim.CERTAIN if spiked and not {"answer", "choice"} & contents.offered else Claim.CLEAR
        )
    return Claim.FAINT if labels else Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    if contents.settings.control:
        refuse_log(contents, contents.settings.control)
    more = ("segment", "time") if has_ages(contents) else ("segment",)
    return replace(SCORED, optional=(*SCORED.optional, *more), tidy=_tidy)


def _tidy(entries: Entries, settings: ProfileSettings, log: Log) -> pl.DataFrame:
    scores = tidy_scores(entries, settings, log)
    if len(scores):
        scores = with_segments(scores, entries, log)
        hint_at_segments(scores, entries, log)
        _refuse_unknown_answers(scores, settings, log)
        refuse_unscored_spikes(scores, settings, log)
        products = set(scores["product"].unique())
        if controls := settings.controls(products):
            check_controls(scores, controls, settings, log)
            refuse_ever_present(scores, settings, log)
        if settings.lots(products) and not entries.blocks_with["session"]:
            _refuse_other_days(entries, controls, settings)
        if settings.lots(products) or scores["time"].count():
            check_margin(scores, settings, log)
    return scores


def _refuse_other_days(entries: Entries, controls: list[str], settings: ProfileSettings) -> None:
    """Stops where a column of days that is not read could part a lot from its control."""
    renamed = new_names(settings.rename.product, entries.rows["product"].drop_nulls().unique())
    is_control = cells.folded(pl.col("product").replace(renamed)).is_in(list(map(folded, controls)))
    for key, column in entries.others.items():
        dated = names.is_bookkeeping(column.name) and names.key(column.name).endswith(
            ("day", "date")
        )
        if (
            dated
            and not column.ignored
            and len(entries.rows.drop_nulls(key).filter(~is_control.any().over(key)))
        ):
            session = ("If it is the day of tasting", {"columns": {"session": column.header}})
            ignore = ("If it is not", {"ignore": [*settings.ignore, column.header]})
            raise Unreadable("unnamed_factor.day", session, ignore, header=quoted(column.header))


def _refuse_unknown_answers(rows: pl.DataFrame, settings: ProfileSettings, log: Log) -> None:
    """A misspelt target would otherwise leave accuracy unmeasured, or measured on too little."""
    scored = set(rows.select("product", "attribute").unique().rows())
    products, attributes = ({each[i] for each in scored} for i in (0, 1))
    unknown = [
        f"{quoted(each.attribute)} of {quoted(each.product)}"
        for each in settings.target
        if scored.isdisjoint(
            product(matches([each.product], products), matches([each.attribute], attributes))
        )
    ]
    unknown += [
        quoted(name)
        for group in settings.duplicates
        for name in group
        if len(matches([name], products)) < (2 if len(group) == 1 else 1)
    ]
    if unknown:
        log.add("bad_settings.known_answers", file=SETTINGS_FILE, names=listed(unknown))
