"""Reading a study from its folder or lone file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.analysis.settings import read_toml, study_settings
from dagster_taste.errors import SettingsError
from dagster_taste.ingest import names
from dagster_taste.ingest.blocks import Block, find_blocks
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, gather
from dagster_taste.ingest.grids import read_grids
from dagster_taste.ingest.labels import mark_excluded
from dagster_taste.ingest.limits import Meter
from dagster_taste.ingest.log import Log, Unreadable, quoted
from dagster_taste.ingest.roles import Roles
from dagster_taste.settings import STUDY_ONLY, StudySettings
from dagster_taste.study import Study, listed
from dagster_taste.study_files import SETTINGS_FILE, SUFFIXES, study_files, unread_entries


def read_study(
    path: Path, defaults: Mapping[str, Any] | None = None, given: Mapping[str, Any] | None = None
) -> Study:
    """Reads a study, with its study.toml over a lab's `defaults` and under the `given` settings.

    Bad input never raises: it gives error findings.
    """
    log, kind, rows = Log(), None, pl.DataFrame()
    settings, lab = study_settings(), study_settings(defaults or {})
    try:
        settings = study_settings(defaults or {}, read_toml(path / SETTINGS_FILE), given or {})
        kind, rows = _read(path, settings, lab, log)
    except SettingsError as error:
        log.add("bad_settings", "error", str(error), SETTINGS_FILE)
    except Unreadable as error:
        log.findings.append(error.finding)
    except OSError as error:
        log.add("unreadable_file", "error", f"{path.name} cannot be opened: {error}.")
    name = path.absolute().name if path.is_dir() else path.stem
    return Study(name, kind, settings, rows, tuple(log.findings), tuple(log.columns))


def _read(
    path: Path, settings: StudySettings, lab: StudySettings, log: Log
) -> tuple[str, pl.DataFrame]:
    roles = Roles(settings, {r: n for kind in kinds.registered() for r, n in kind.roles.items()})
    contents = Contents(_blocks(path, settings, roles, log), roles)
    _refuse_absent_columns(contents.blocks, roles, settings, lab)
    kind = settings.kind or _recognised(contents)
    row_format = kinds.named(kind).stage("reading").row_format(contents)
    entries = gather(contents.blocks, row_format, roles, log)
    rows = row_format.tidy(entries, settings, log)
    _log_empty_sources(entries, rows, row_format.noun, log)
    if len(rows):
        _warn_of_unused_names(contents.blocks, rows, settings, lab, log)
        _warn_of_other_kinds_settings(kind, settings, log)
        rows = mark_excluded(rows, settings.exclude, log)
    return kind, rows


def _recognised(contents: Contents) -> str:
    """The kind with the strongest claim to the files. No kind is the default."""
    claims = {name: kind.stage("reading").claim(contents) for name, kind in kinds.names().items()}
    strongest = max(claims.values())
    tied = [name for name, claim in claims.items() if claim == strongest]
    if len(tied) == 1:
        return tied[0]
    block = contents.fullest
    message = (
        f"The columns of {block.grid.source} ({block.shown_headers()}) do not tell which kind of "
        f"study it is. Name it in study.toml: kind = {' or '.join(map(quoted, tied))}."
    )
    if strongest == Claim.NONE:
        message += ' Name its columns there too, under [columns], as in panelist = "its header".'
    raise Unreadable("missing_kind", message, block.grid.source, block.header_row)


def _log_empty_sources(entries: Entries, rows: pl.DataFrame, noun: str, log: Log) -> None:
    read = set(rows["source_file"].unique())
    empty = [source for source in entries.sources if source not in read]
    # After an error, rows are missing for a reason that has been given.
    if empty and not any(finding.severity == "error" for finding in log.findings):
        message = f"{listed(empty)} has no {noun}. Export it again with its data, or remove it."
        log.add("no_data", "warning" if read else "error", message, empty[0])


def _blocks(path: Path, settings: StudySettings, roles: Roles, log: Log) -> list[Block]:
    types = listed(SUFFIXES, len(SUFFIXES))
    files = study_files(path)
    if not files:
        raise Unreadable("no_data", f"{path.name} has no data files. These are read: {types}.")
    if unread := unread_entries(path):
        message = (
            f"Not read: {listed(entry.name for entry in unread)}. A study's data must lie "
            f"directly in its folder, as {types} files."
        )
        log.add("unread_files", "note", message)
    blocks, meter = [], Meter(roles, settings.ignore)
    for file in files:
        grids = read_grids(file, settings.encoding, meter, log)
        found = [block for grid in grids for block in find_blocks(grid, roles, log)]
        if not found:
            message = f"{file.name} is empty. Export it again, or remove it."
            raise Unreadable("no_data", message, file.name)
        blocks += found
    return blocks


def _refuse_absent_columns(
    blocks: list[Block], roles: Roles, settings: StudySettings, lab: StudySettings
) -> None:
    """The lab's defaults need not fit every study, but a study's own settings must."""
    for role, headers in roles.given.items():
        own = getattr(settings.columns, role) != getattr(lab.columns, role)
        if own and not any(roles.mapped(role, block.headers) for block in blocks):
            block = max(blocks, key=lambda block: len(block.rows))
            found = block.shown_headers()
            message = (
                f"study.toml takes the {role} from {listed(map(quoted, headers))}, but the "
                f"columns of {block.grid.source} are {found}. Correct the line under [columns]."
            )
            raise Unreadable("missing_role", message, block.grid.source, block.header_row)


def _warn_of_unused_names(
    blocks: list[Block], rows: pl.DataFrame, settings: StudySettings, lab: StudySettings, log: Log
) -> None:
    attributes = set(rows["attribute"].unique()) if "attribute" in rows else set()
    unused = [name for name in settings.scales if name not in attributes | set(lab.scales)]
    headers = {text for block in blocks for text in block.headers.values()}
    known = {*headers, *map(names.without_question, headers), *lab.ignore, *lab.attributes}
    folded = set(map(names.folded, known))
    # In a long file, ignore also names attributes, which are gone from the rows by now.
    if not any(use.taken_as == "score" for use in log.columns):
        unused += [
            n for n in (*settings.ignore, *settings.attributes) if names.folded(n) not in folded
        ]
    if unused:
        message = (
            f"study.toml names {listed(map(quoted, unused))}, which the files do not have. "
            "Spell it as the files do."
        )
        log.add("unused_setting", "warning", message, SETTINGS_FILE)


def _warn_of_other_kinds_settings(kind: str, settings: StudySettings, log: Log) -> None:
    for key in sorted(settings.model_fields_set - set(kinds.named(kind).settings.model_fields)):
        if STUDY_ONLY in type(settings).model_fields[key].metadata:
            message = f"study.toml gives `{key}`, which a {kind} study does not use."
            log.add("unused_setting", "warning", message, SETTINGS_FILE)
