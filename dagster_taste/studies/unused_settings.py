"""Settings that fit nothing in a study. A lab's defaults need not, but a study's own must."""

from typing import Any

import polars as pl

from dagster_taste.reading import names, patterns
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, quoted, quoted_list
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.settings import StudySettings
from dagster_taste.study import labels_by_role, listed
from dagster_taste.text.addresses import person
from dagster_taste.text.spelling import matches


def refuse_absent_columns(contents: Contents, settings: StudySettings, lab: StudySettings) -> None:
    roles, blocks = contents.roles, contents.blocks
    block = max(blocks, key=lambda block: len(block.rows))
    pattern, found = settings.layout.headers, block.shown_headers()
    if pattern != lab.layout.headers:
        offered = {role for each in blocks for role in roles.offered(each.headers)}
        if not set(patterns.slots(pattern)) <= {"attribute", *offered}:
            raise block.unreadable(
                "unfit_layout.no_header", pattern=quoted(pattern or ""), headers=found
            )
    for role, headers in roles.given.items():
        own = getattr(settings.columns, role) != getattr(lab.columns, role)
        if own and not any(roles.mapped(role, each.headers) for each in blocks):
            raise block.unreadable(
                "missing_role.named", role=role, named=quoted_list(headers), headers=found
            )


def warn_of_unused_keys(
    kind: str,
    keys: list[str],
    row_format: RowFormat,
    settings: StudySettings,
    lab: StudySettings,
    log: Log,
) -> None:
    """`keys` are those of study.toml that the kind does not have."""
    roles = [
        f"columns.{role}"
        for role, header in settings.columns
        if header != getattr(lab.columns, role) and role not in row_format.roles
    ]
    if unused := [f"`{key}`" for key in (*keys, *roles)]:
        log.add("unused_setting.keys", file=SETTINGS_FILE, keys=listed(unused, 12), kind=kind)
    withheld = {key.removeprefix("score_") for key in settings.origin.withheld}
    if withheld := withheld - settings.origin.own:
        log.add("default_withheld", keys=listed(f"`{key}`" for key in sorted(withheld)), kind=kind)


def warn_of_unused_names(
    contents: Contents,
    entries: Entries,
    rows: pl.DataFrame,
    settings: StudySettings,
    lab: StudySettings,
    log: Log,
) -> None:
    given = labels_by_role(entries.rows)
    for role, labels in labels_by_role(rows).items():
        given.setdefault(role, set()).update(labels)
    given.setdefault("product", set()).update(entries.rows.get_column("choice", default=()))
    given["panelist"] = {
        n for label in given.get("panelist", ()) for n in (label, person(label)[0])
    }
    headers = {text for block in contents.blocks for text in block.headers.values()}
    headers |= {*map(names.without_question, headers), *(c.name for c in entries.others.values())}
    given["attribute"] = headers | given.get("attribute", set())
    given["attribute"].update(entries.rows.get_column("answer", default=()))
    own = [
        (name, role)
        for role, ours, labs in (
            *(
                ("attribute", getattr(settings, k, ()), getattr(lab, k, ()))
                for k in ("scales", "ignore", "attributes")
            ),
            *((role, renames, getattr(lab.rename, role)) for role, renames in settings.rename),
        )
        for name in ours
        if name not in labs
    ]
    if unused := [n for n, role in own if not matches([n], given.get(role, set()) - {None})]:
        log.add("unused_setting.names", file=SETTINGS_FILE, names=quoted_list(unused))
    _refuse_unknown_products(rows, settings, lab, log)


def _refuse_unknown_products(rows: pl.DataFrame, settings: Any, lab: Any, log: Log) -> None:
    """A misspelt control or spike would leave lots or people unjudged."""
    products = labels_by_role(rows).get("product", set())
    named = [name for name in getattr(settings, "spikes", ()) if name not in lab.spikes]
    if "control" in settings.origin.own and settings.control not in (None, lab.control):
        named.insert(0, settings.control)
    if unknown := [name for name in named if not matches([name], products)]:
        misspelt, known = quoted_list(unknown), quoted_list(sorted(products), 20)
        log.add("bad_settings.control_or_spike", file=SETTINGS_FILE, names=misspelt, products=known)
