"""Reading a study from its folder or lone file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.analysis.fitting import validate
from dagster_taste.analysis.proposals import proposals
from dagster_taste.analysis.settings import Layers, check_settings, read_toml
from dagster_taste.analysis.unsupported import refuse_unsupported
from dagster_taste.analysis.unused_settings import (
    refuse_absent_columns,
    warn_of_unused_keys,
    warn_of_unused_names,
)
from dagster_taste.errors import SettingsError
from dagster_taste.ingest.absences import refuse_doubtful_codes
from dagster_taste.ingest.blocks import find_blocks, scored_namesakes
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, gather
from dagster_taste.ingest.folder import study_grids
from dagster_taste.ingest.forgotten import (
    Forgotten,
    entries_without,
    settings_without,
    study_without,
)
from dagster_taste.ingest.grids import Grid
from dagster_taste.ingest.labels import mark_excluded
from dagster_taste.ingest.layouts import laid_out
from dagster_taste.ingest.log import Log, Unreadable, advice, quoted
from dagster_taste.ingest.roles import Roles
from dagster_taste.settings import StudySettings
from dagster_taste.study import Finding, Study, counted, labels_by_role, listed, size_of
from dagster_taste.study_files import SETTINGS_FILE

_MOST_TRIED, _MOST_OFFERED = 14, 4
# A large study gets fewer tries, so that its refusal is still quick.
_CELLS_TRIED = 2_000_000
_SENSORY = re.compile(
    "sweet|sour|bitter|salt|acid|aroma|odou?r|flavou?r|taste|textur|colou?r|lik|overall|intens|"
    "fruit|crisp|firm|astring|appear",
    re.IGNORECASE,
)


def read_study(
    path: Path,
    defaults: Mapping[str, Any] | None = None,
    given: Mapping[str, Any] | None = None,
    forgotten: Forgotten = lambda *_: set(),
) -> Study:
    """Reads a study, with its study.toml over a lab's `defaults` and under the `given` settings.

    Bad input never raises: it gives error findings.
    """
    name = path.absolute().name if path.is_dir() else path.stem
    layers = Layers(lab=defaults or {})
    try:
        own = layers.under(read_toml(path / SETTINGS_FILE)).under(given or {})
        check_settings(own.own)
    except SettingsError as error:
        finding = Finding("bad_settings", "error", str(error), SETTINGS_FILE)
        return Study(name, None, StudySettings(), pl.DataFrame(), (finding,))
    study = _read(name, path, own, forgotten)
    # Its kind's table in lab.toml may say how the files are read.
    if study.kind and not own.kind and (again := own.expecting(study.kind)) != own:
        study = _read(name, path, again, forgotten)
    return study_without(study, forgotten)


def _read(name: str, path: Path, layers: Layers, forgotten: Forgotten) -> Study:
    log, settings = Log(), layers.of(layers.kind)
    try:
        grids = study_grids(path, settings, _lab(layers, layers.kind), _roles(settings), log)
    except Unreadable as error:
        log.findings.append(error.finding)
    except OSError as error:
        log.add("unreadable_file", "error", f"{path.name} cannot be opened: {error}.")
    else:
        study = _interpreted(name, grids, layers, log, forgotten)
        advised = (_with_advice(each, grids, layers, forgotten) for each in study.findings)
        return replace(study, findings=tuple(advised))
    return Study(name, None, settings, pl.DataFrame(), tuple(log.findings))


def _lab(layers: Layers, kind: str | None) -> StudySettings:
    """The settings that the study would have with no study.toml."""
    return Layers(lab=layers.lab).of(kind)


def _roles(settings: StudySettings) -> Roles:
    roles = Roles(settings, {r: n for kind in kinds.registered() for r, n in kind.roles.items()})
    return roles.also_named(kinds.named(settings.kind).also_named) if settings.kind else roles


def _contents(grids: list[Grid], settings: StudySettings, layers: Layers, log: Log) -> Contents:
    roles = _roles(settings)
    blocks = [block for grid in grids for block in find_blocks(grid, roles, log)]
    roles = roles.but_not(scored_namesakes(blocks))
    return Contents(laid_out(blocks, settings, roles), roles, settings, layers.of)


def _interpreted(
    name: str, grids: list[Grid], layers: Layers, log: Log, forgotten: Forgotten
) -> Study:
    settings = layers.of(layers.kind)
    try:
        contents = _contents(grids, settings, layers, log)
        refuse_absent_columns(contents, settings, _lab(layers, layers.kind))
        if not (kind := layers.kind):
            kind = _recognised(contents)
            settings = layers.of(kind)
            roles = contents.roles.also_named(kinds.named(kind).also_named)
            contents = replace(contents, roles=roles, settings=settings)
        row_format = kinds.named(kind).stage("reading").row_format(contents)
        entries = gather(contents.blocks, row_format, settings, contents.roles, log)
        entries = entries_without(entries, settings, forgotten, log)
        settings = settings_without(settings, forgotten)
        refuse_doubtful_codes(entries, settings, log)
        rows = row_format.tidy(entries, settings, log)
    except Unreadable as error:
        return Study(
            name, None, settings, pl.DataFrame(), (*log.findings, error.finding), tuple(log.columns)
        )
    _log_empty_sources(entries, rows, row_format.noun, log)
    if len(rows):
        lab = _lab(layers, kind)
        warn_of_unused_keys(kind, layers.unused(kind), row_format, settings, lab, log)
        warn_of_unused_names(contents, entries, rows, settings, lab, log)
        rows = mark_excluded(rows, settings.exclude, log)
        settings = settings.model_copy(update=log.settled).spelt_out(labels_by_role(rows))
    return Study(name, kind, settings, rows, tuple(log.findings), tuple(log.columns))


def _recognised(contents: Contents) -> str:
    """The kind with the strongest claim to the files. No kind is the default."""
    refuse_unsupported(contents)
    claims = {name: kind.stage("reading").claim(contents) for name, kind in kinds.names().items()}
    strongest = max(claims.values())
    tied = [name for name, claim in claims.items() if claim == strongest]
    if len(tied) == 1:
        return tied[0]
    block = contents.fullest
    message = (
        f"The columns of {block.grid.source}, row {block.header_row} ({block.shown_headers()}) do "
        "not tell which kind of study it is."
    )
    if strongest == Claim.NONE:
        message += " Name the columns that are roles in study.toml, under [columns]."
    else:
        message += f" Choose kind = {' or '.join(map(quoted, tied))}."
        message += advice(*((f"If it is {quoted(name)}", {"kind": name}) for name in tied[:2]))
    raise Unreadable("missing_kind", message, block.grid.source, block.header_row)


def _log_empty_sources(entries: Entries, rows: pl.DataFrame, noun: str, log: Log) -> None:
    read = set(rows["source_file"].unique())
    empty = [source for source in entries.sources if source not in read]
    # After an error, rows are missing for a reason that has been given.
    if empty and not log.failed:
        remedy = "Export it again with its data, or remove it."
        if not read and len(entries.rows):
            why = listed(
                (f"{use.header} ({use.why})" for use in log.columns if use.taken_as == "left out"),
                8,
            )
            remedy = f"These columns are left out: {why}." if why else "No column holds them."
        log.add(
            "no_data",
            "warning" if read else "error",
            f"{listed(empty)} has no {noun}. {remedy}",
            empty[0],
        )


def _with_advice(
    finding: Finding, grids: list[Grid], layers: Layers, forgotten: Forgotten
) -> Finding:
    """Where roles were not found, tries settings that may fit, and offers those that do."""
    if finding.rule not in ("missing_role", "missing_kind", "ambiguous_layout", "unfit_layout"):
        return finding
    settings = layers.of(layers.kind)
    unsplit = settings.layout.model_copy(update={"headers": None, "paths": None})
    base = (
        settings.model_copy(update={"layout": unsplit})
        if finding.rule.endswith("layout")
        else settings
    )
    try:
        contents = _contents(grids, base, layers, Log())
    except Unreadable:
        return finding
    cells = sum(grid.cells.height * grid.cells.width + 2_000 for grid in grids)
    found = []
    for lines in islice(
        proposals(contents, base, settings.layout), min(max(_CELLS_TRIED // cells, 2), _MOST_TRIED)
    ):
        study = _interpreted("", grids, layers.under(lines), Log(), forgotten)
        if len(study.rows) and not study.blocked:
            found.append((lines, validate(study)))
    # An error in the design may be the study's own, so it rules a reading out only beside a better.
    found = [each for each in found if not each[1].blocked] or found[:1]
    found.sort(key=lambda each: _plausibility(each[1]), reverse=True)
    options = [(_described(study), lines) for lines, study in found[:_MOST_OFFERED]]
    return replace(finding, message=finding.message + advice(*options))


def _plausibility(study: Study) -> tuple[int, bool]:
    """Attributes sound like attributes and other labels do not, and people outnumber products."""
    labels = labels_by_role(study.rows)
    sensory = sum(
        (1 if role == "attribute" else -1) * any(map(_SENSORY.search, own))
        for role, own in labels.items()
    )
    return sensory, len(labels.get("panelist", ())) >= len(labels.get("product", ()))


def _described(study: Study) -> str:
    labels = labels_by_role(study.rows)
    parts = [
        f"{counted(len(labels[role]), role)} ({listed((x[:30] for x in sorted(labels[role])), 3)})"
        for role in ("panelist", "product", "attribute")
        if role in labels
    ]
    size = (
        f"To read {counted(*size_of(study.rows))}{' of ' * bool(parts)}{listed(parts)} "
        f"(kind {study.kind})"
    )
    return size + "".join(f", which then stops at {error.rule}" for error in study.errors[:1])
