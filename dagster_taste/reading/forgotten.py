"""Leaving out the people who asked to be erased, before any finding can name them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import polars as pl

from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, Unreadable
from dagster_taste.settings import StudySettings
from dagster_taste.study import Finding, Study, counted
from dagster_taste.text.addresses import person
from dagster_taste.text.spelling import new_names, whole_word

Forgotten = Callable[[Iterable[str], str | None], set[str]]
"""Given panelists' labels and the study's panel, it picks those that are forgotten."""

Settings = TypeVar("Settings", bound=StudySettings)
_CALLED_PANELIST = re.compile(r"panelist ([^\W_]+)")


def entries_without(
    entries: Entries, settings: StudySettings, forgotten: Forgotten, log: Log
) -> Entries:
    labels = (
        entries.rows.get_column("panelist", default=pl.Series([])).drop_nulls().unique().to_list()
    )
    renamed = new_names(settings.rename.panelist, labels)
    gone = forgotten([*labels, *renamed.values()], settings.panel)
    if not (theirs := [label for label in labels if {label, renamed.get(label)} & gone]):
        return entries
    if len({person(label)[1] for label in theirs} - {""}) > 1:
        raise Unreadable("forgotten_panelist.two_addresses")
    rows = entries.rows.filter(~pl.col("panelist").is_in(theirs).fill_null(False))
    emptied = set(entries.rows["source_file"]) - set(rows["source_file"])
    log.add("forgotten_panelist.left_out", count=counted(len(entries.rows) - len(rows), "row"))
    return replace(entries, rows=rows, sources=[s for s in entries.sources if s not in emptied])


def settings_without(settings: Settings, forgotten: Forgotten) -> Settings:
    renames = settings.rename.panelist
    excluded = [each.panelist for each in settings.exclude if each.panelist]
    gone = forgotten([*excluded, *renames, *renames.values()], settings.panel)
    kept = {old: new for old, new in renames.items() if not {old, new} & gone}
    exclude = [
        each.model_copy(update={"reason": redacted(each.reason, settings.panel, forgotten)})
        for each in settings.exclude
        if each.panelist not in gone
    ]
    if (kept, exclude) == (renames, settings.exclude):
        return settings
    rename = settings.rename.model_copy(update={"panelist": kept})
    return settings.model_copy(update={"exclude": exclude, "rename": rename})


def study_without(study: Study, forgotten: Forgotten) -> Study:
    """Without a forgotten name in its settings, its findings, or other people's rows."""
    rows, panel = study.rows, study.settings.panel
    for column in {"excluded", "source_file", "session"} & set(rows.columns):
        texts = rows[column].drop_nulls().unique()
        clean = {t: new for t in texts if (new := redacted(t, panel, forgotten)) != t}
        rows = rows.with_columns(pl.col(column).replace(clean)) if clean else rows
    return replace(
        study,
        rows=rows,
        settings=settings_without(study.settings, forgotten),
        findings=findings_without(study.findings, panel, forgotten),
    )


def findings_without(
    findings: Iterable[Finding], panel: str | None, forgotten: Forgotten
) -> tuple[Finding, ...]:
    return tuple(
        replace(
            each,
            message=redacted(each.message, panel, forgotten),
            source_file=each.source_file and redacted(each.source_file, panel, forgotten),
        )
        for each in findings
    )


def redacted(text: str, panel: str | None, forgotten: Forgotten) -> str:
    """Without any forgotten name of up to four words.

    Numbers and initials could be anything, unless they are said to be a panelist's.
    """
    for code in forgotten(_CALLED_PANELIST.findall(text), panel):
        text = re.sub(whole_word(f"panelist {re.escape(code)}"), "panelist (erased)", text)
    # A file's name may join the words with underscores, or with nothing.
    words = list(re.finditer(r"[^\W_](?:(?!(?<=[a-z])[A-Z])[^\W_])*", text))
    runs = {
        (text[words[n].start() : words[end].end()], spelling)
        for n in range(len(words))
        for end in range(n, min(n + 4, len(words)))
        for spelling in (
            text[words[n].start() : words[end].end()],
            " ".join(w[0] for w in words[n : end + 1]),
        )
    }
    gone = forgotten((name for _, name in runs if len(name) > 2 and not name.isdigit()), panel)
    for written in sorted({run for run, name in runs if name in gone}, key=len, reverse=True):
        text = re.sub(whole_word(re.escape(written)), "(erased)", text)
    return text
