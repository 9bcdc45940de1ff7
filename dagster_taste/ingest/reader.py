"""Reading a study from its folder or lone file."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from dagster_taste.errors import SettingsError
from dagster_taste.ingest import names
from dagster_taste.ingest.blocks import Block, find_blocks
from dagster_taste.ingest.entries import Entries, gather
from dagster_taste.ingest.exclusions import mark_excluded
from dagster_taste.ingest.grids import read_grids
from dagster_taste.ingest.kinds import kind_and_layout
from dagster_taste.ingest.limits import Meter
from dagster_taste.ingest.log import ColumnUse, Log, Unreadable, quoted
from dagster_taste.ingest.roles import Roles
from dagster_taste.settings import Kind, LabSettings, StudySettings, load_study_settings
from dagster_taste.study import Study, listed
from dagster_taste.study_files import SETTINGS_FILE, SUFFIXES, study_files, unread_entries
from dagster_taste.tables.records import SCORES


@dataclass(frozen=True)
class Reading:
    study: Study
    columns: tuple[ColumnUse, ...]


def read_study(path: Path, lab: LabSettings | None = None) -> Reading:
    """Read a study. Bad input never raises: it gives error findings."""
    log, lab = Log(), lab or LabSettings()
    settings, rows = StudySettings(), SCORES.frame()
    kind: Kind | None = None
    try:
        settings = load_study_settings(path / SETTINGS_FILE, lab)
        kind, rows = _read(path, settings, lab, log)
    except SettingsError as error:
        log.add("bad_settings", "error", str(error), SETTINGS_FILE)
    except Unreadable as error:
        log.findings.append(error.finding)
    except OSError as error:
        log.add("unreadable_file", "error", f"{path.name} cannot be opened: {error}.")
    name = path.absolute().name if path.is_dir() else path.stem
    return Reading(Study(name, kind, settings, rows, tuple(log.findings)), tuple(log.columns))


def _read(
    path: Path, settings: StudySettings, lab: LabSettings, log: Log
) -> tuple[Kind, pl.DataFrame]:
    roles = Roles(settings)
    blocks = _blocks(path, settings, roles, log)
    _refuse_absent_columns(blocks, roles, settings, lab)
    kind, layout = kind_and_layout(blocks, roles, settings)
    entries = gather(blocks, layout, roles, log)
    rows = layout.tidy(entries, settings, log)
    _log_empty_sources(entries, rows, layout.noun, log)
    if len(rows):
        _warn_of_unused_names(blocks, rows, settings, lab, log)
        _refuse_unknown_answers(rows, settings, log)
        rows = mark_excluded(rows, settings.exclude, log)
    return kind, rows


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
    blocks: list[Block], roles: Roles, settings: StudySettings, lab: LabSettings
) -> None:
    """The lab's defaults need not fit every study, but a study's own settings must."""
    for role, headers in roles.given.items():
        own = getattr(settings.columns, role) != getattr(lab.columns, role)
        if own and not any(roles.mapped(role, block.headers) for block in blocks):
            block = max(blocks, key=lambda block: len(block.rows))
            found = listed((text for text in block.headers.values() if "@" not in text), 40)
            message = (
                f"study.toml takes the {role} from {listed(map(quoted, headers))}, but the "
                f"columns of {block.grid.source} are {found}. Correct the line under [columns]."
            )
            raise Unreadable("missing_role", message, block.grid.source, block.header_row)


def _refuse_unknown_answers(rows: pl.DataFrame, settings: StudySettings, log: Log) -> None:
    """A misspelt target would otherwise leave accuracy unmeasured, or measured on too little."""
    cells = set(rows.select("product", "attribute").unique().rows()) if "score" in rows else set()
    products = {product for product, _ in cells}
    unknown = [
        f"{quoted(each.attribute)} of {quoted(each.product)}"
        for each in settings.target
        if (each.product, each.attribute) not in cells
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


def _warn_of_unused_names(
    blocks: list[Block], rows: pl.DataFrame, settings: StudySettings, lab: LabSettings, log: Log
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
