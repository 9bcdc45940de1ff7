"""Leaving out the people who asked to be erased, before any finding can name them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import polars as pl

from dagster_taste.ingest.entries import Entries
from dagster_taste.settings import StudySettings
from dagster_taste.spelling import new_names

Forgotten = Callable[[Iterable[str], str | None], set[str]]
"""Given panelists' labels and the study's panel, it picks those that are forgotten."""

Settings = TypeVar("Settings", bound=StudySettings)


def entries_without(entries: Entries, settings: StudySettings, forgotten: Forgotten) -> Entries:
    labels = (
        entries.rows.get_column("panelist", default=pl.Series([])).drop_nulls().unique().to_list()
    )
    renamed = new_names(settings.rename.panelist, labels)
    gone = forgotten([*labels, *renamed.values()], settings.panel)
    if not (theirs := [label for label in labels if {label, renamed.get(label)} & gone]):
        return entries
    rows = entries.rows.filter(~pl.col("panelist").is_in(theirs).fill_null(False))
    emptied = set(entries.rows["source_file"]) - set(rows["source_file"])
    return replace(entries, rows=rows, sources=[s for s in entries.sources if s not in emptied])


def settings_without(settings: Settings, forgotten: Forgotten) -> Settings:
    renames = settings.rename.panelist
    excluded = [each.panelist for each in settings.exclude if each.panelist]
    if not (gone := forgotten([*excluded, *renames, *renames.values()], settings.panel)):
        return settings
    kept = {old: new for old, new in renames.items() if not {old, new} & gone}
    return settings.model_copy(
        update={
            "exclude": [each for each in settings.exclude if each.panelist not in gone],
            "rename": settings.rename.model_copy(update={"panelist": kept}),
        }
    )
