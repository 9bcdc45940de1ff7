"""Reading a study from its folder or lone file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import SettingsError
from dagster_taste.reading.absences import refuse_doubtful_codes
from dagster_taste.reading.blocks import Block, attributes_named_like_products, find_blocks
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, gather
from dagster_taste.reading.exclusions import Exclusions
from dagster_taste.reading.folder import study_grids
from dagster_taste.reading.forgotten import (
    Forgotten,
    entries_without,
    settings_without,
    study_without,
)
from dagster_taste.reading.layouts import laid_out
from dagster_taste.reading.limits import refuse_attributes
from dagster_taste.reading.log import Lines, Log, MissingRole, Unreadable, quoted
from dagster_taste.reading.roles import Roles
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.reading.tables import measured_columns
from dagster_taste.rules import finding
from dagster_taste.settings import StudySettings
from dagster_taste.studies.offers import with_advice
from dagster_taste.studies.settings import Layers, check_settings, read_toml
from dagster_taste.studies.unsupported import refuse_unsupported
from dagster_taste.studies.unused_settings import (
    refuse_absent_columns,
    warn_of_unused_keys,
    warn_of_unused_names,
)
from dagster_taste.study import Finding, Study, labels_by_role, listed
from dagster_taste.text.spelling import matches


def read_study(
    path: Path,
    defaults: Mapping[str, Any] | None = None,
    given: Mapping[str, Any] | None = None,
    forgotten: Forgotten = lambda *_: set(),
) -> Study:
    """Reads a study, with its study.toml over a lab's `defaults` and under the `given` settings.

    Bad input never raises: it gives error findings.
    """
    name, layers = name_of(path), Layers(lab=defaults or {})
    try:
        own = layers.under(read_toml(path / SETTINGS_FILE)).under(given or {})
        check_settings(own.own)
    except SettingsError as error:
        return unread_study(
            name, finding("bad_settings.invalid", file=SETTINGS_FILE, problem=error)
        )
    return study_without(_as_its_kind(partial(_read, name, path, forgotten), own), forgotten)


def name_of(path: Path) -> str:
    return path.absolute().name if path.is_dir() else path.stem


def unread_study(name: str, *findings: Finding) -> Study:
    return Study(name, None, StudySettings(), pl.DataFrame(), findings)


def read_blocks(name: str, blocks: list[Block], layers: Layers, forgotten: Forgotten) -> Study:
    """Reads a study from tables that have been found already."""
    return _as_its_kind(
        lambda own: _interpreted(name, lambda *_: blocks, own, Log(), forgotten), layers
    )


def _as_its_kind(read: Callable[[Layers], Study], layers: Layers) -> Study:
    """Its kind's table in lab.toml may say how the files are read."""
    study = read(layers)
    if study.kind and not layers.kind and (again := layers.expecting(study.kind)) != layers:
        return read(again)
    return study


def _read(name: str, path: Path, forgotten: Forgotten, layers: Layers) -> Study:
    log, settings = Log(), layers.of(layers.kind)
    try:
        grids = study_grids(
            path, settings, lab_defaults(layers, layers.kind), roles_of(settings), log
        )
    except Unreadable as error:
        log.findings.append(error.finding)
    except OSError as error:
        log.add("unreadable_file.os_error", name=path.name, error=error)
    else:

        def tables(roles: Roles, log: Log) -> list[Block]:
            return [block for grid in grids for block in find_blocks(grid, roles, log)]

        return _interpreted(name, tables, layers, log, forgotten)
    return Study(name, None, settings, pl.DataFrame(), tuple(log.findings))


def lab_defaults(layers: Layers, kind: str | None) -> StudySettings:
    """The settings that the study would have with no study.toml."""
    return Layers(lab=layers.lab).of(kind)


def roles_of(settings: StudySettings) -> Roles:
    roles = Roles(settings, {r: n for kind in kinds.registered() for r, n in kind.roles.items()})
    return roles.also_named(kinds.named(settings.kind).also_named) if settings.kind else roles


def _interpreted(
    name: str,
    tables: Callable[[Roles, Log], list[Block]],
    layers: Layers,
    log: Log,
    forgotten: Forgotten,
    advise: bool = True,
) -> Study:
    """With `advise`, a missing role gets an offer that has been tried, or a question."""

    def tried(lines: Lines) -> Study:
        return _interpreted(name, tables, layers.under(lines), Log(), forgotten, advise=False)

    settings, contents = layers.of(layers.kind), None
    try:
        roles = roles_of(settings)
        blocks = tables(roles, log)
        roles = roles.but_not(attributes_named_like_products(blocks))
        contents = Contents(laid_out(blocks, settings, roles), roles, settings, layers.of)
        exclusions = Exclusions(settings_without(settings, forgotten).exclude, contents.blocks)
        log.not_excluded = exclusions.others
        refuse_absent_columns(contents, settings, lab_defaults(layers, layers.kind))
        _refuse_too_many_attributes(contents)
        if not (kind := layers.kind):
            kind = _recognised(contents)
            settings = layers.of(kind)
            roles = contents.roles.also_named(kinds.named(kind).also_named)
            contents = replace(contents, roles=roles, settings=settings)
        row_format = kinds.named(kind).row_format(contents)
        entries = gather(contents.blocks, row_format, settings, contents.roles, log)
        entries = entries_without(entries, settings, forgotten, log)
        settings = settings_without(settings, forgotten)
        refuse_doubtful_codes(entries, settings, log)
        rows = row_format.tidy(entries, settings, log)
    except Unreadable as error:
        found = error.finding
        if isinstance(error, MissingRole) and contents and advise:
            found = with_advice(found, error.absent, contents, tried)
        findings = (*log.findings, found)
        return Study(name, None, settings, pl.DataFrame(), findings, tuple(log.columns))
    _log_empty_sources(entries, rows, row_format.noun, log)
    if len(rows):
        lab = lab_defaults(layers, kind)
        warn_of_unused_keys(kind, layers.unused(kind), row_format, settings, lab, log)
        warn_of_unused_names(contents, entries, rows, settings, lab, log)
        rows = exclusions.marked(rows, log)
        settings = settings.model_copy(update=log.settled).spelt_out(labels_by_role(rows))
    return Study(name, kind, settings, rows, tuple(log.findings), tuple(log.columns))


def _refuse_too_many_attributes(contents: Contents) -> None:
    """Before any column is studied, which takes a while for each."""
    block = contents.fullest
    if {"panelist", "product"} <= contents.offered and "score" not in contents.offered:
        measured = measured_columns(block, contents.roles)
        ignored = matches(contents.settings.ignore, measured.values())
        refuse_attributes(
            block.rows.select(c for c, name in measured.items() if name not in ignored)
        )


def _recognised(contents: Contents) -> str:
    """The kind with the strongest claim to the files. No kind is the default."""
    refuse_unsupported(contents)
    claims = {name: kind.claim(contents) for name, kind in kinds.names().items()}
    strongest = max(claims.values())
    tied = [name for name, claim in claims.items() if claim == strongest]
    if len(tied) == 1:
        return tied[0]
    block = contents.fullest
    file, row, headers = block.grid.source, block.header_row, block.shown_headers()
    if strongest == Claim.NONE:
        raise MissingRole("missing_kind", [], file=file, row=row, headers=headers, choices="")
    # To grade people who were never trained does harm, so such a kind is never the one offered.
    rivals = [name for name in tied if not kinds.named(name).grades_people]
    likeliest = rivals[0] if len(rivals) == 1 else contents.mentioned(rivals)
    tied.sort(key=lambda name: (name != likeliest, name not in rivals))
    choices = f" Choose kind = {' or '.join(map(quoted, tied))}."
    if grading := [quoted(name) for name in tied if name not in rivals]:
        choices += f" Choose {listed(grading)} only for a trained panel, since it grades people."
    options = [(f"If it is {quoted(name)}", {"kind": name}) for name in tied[:3]]
    offer = {"kind": likeliest} if likeliest else None
    raise block.unreadable("missing_kind", *options, offer=offer, headers=headers, choices=choices)


def _log_empty_sources(entries: Entries, rows: pl.DataFrame, noun: str, log: Log) -> None:
    read = set(rows["source_file"].unique())
    empty = [source for source in entries.sources if source not in read]
    # After an error, rows are missing for a reason that has been given.
    if not empty or log.failed:
        return
    file, names = empty[0], listed(empty)
    left_out = [f"{use.header} ({use.why})" for use in log.columns if use.taken_as == "left out"]
    if read:
        log.add("no_data.no_rows", severity="warning", file=file, names=names, noun=noun)
    elif entries.rows.is_empty():
        log.add("no_data.no_rows", file=file, names=names, noun=noun)
    elif left_out:
        log.add(
            "no_data.columns_left_out",
            file=file,
            names=names,
            noun=noun,
            columns=listed(left_out, 8),
        )
    else:
        log.add("no_data.no_columns", file=file, names=names, noun=noun)
