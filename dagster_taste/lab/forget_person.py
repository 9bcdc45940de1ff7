"""Taking one person out of everything that the lab has stored."""

import logging
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import SettingsError
from dagster_taste.lab.backlog import run_lock
from dagster_taste.lab.delivery import source_of
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forget import erase_copies, remaining_files
from dagster_taste.lab.forgotten_people import Code, ForgottenPeople, plain_name
from dagster_taste.lab.inbox import entries_for
from dagster_taste.lab.reports import KEPT_SETTINGS, keep_settings, kept_settings
from dagster_taste.lab.sources import inbox_studies
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.steps import fitted
from dagster_taste.lab.warehouse.store import (
    publish_study,
    record_unpublished,
    stored_people,
    study_states,
    study_tables,
)
from dagster_taste.reading.forgotten import Forgotten, settings_without, study_without
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.rules import ANALYSIS_RULES, expectations
from dagster_taste.settings import StudySettings
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.parts import split_layers
from dagster_taste.studies.settings import Layers, load_lab_settings, read_toml
from dagster_taste.study import Finding, Results, Study
from dagster_taste.text.spelling import whole_word

log = logging.getLogger(__name__)


def codes_of(lab: Lab, name: str, panel: str | None) -> set[Code]:
    """Each name or code that the person has had, by `[aliases]` and `[rename.panelist]`."""
    settings, found = load_lab_settings(lab.settings_file), {Code(name, panel)}
    own_tables = [key for key, value in settings.aliases.items() if isinstance(value, dict)]
    for where in [panel] if panel else [None, *own_tables]:
        found |= {Code(label, where) for label in _linked([name], settings.aliases_of(where or ""))}
    names = [code.label for code in found]
    for study in study_states(lab):
        given = _settings_of(lab, study)
        for own in (each for each in given if panel in (None, each.panel or given[0].panel)):
            found |= {Code(label, None, study) for label in _linked(names, own.rename.panelist)}
    return found


def _settings_of(lab: Lab, study: str) -> list[StudySettings]:
    """Those of its stored results, and then those of its files, if they can be read."""
    given = [kept_settings(lab, study, None)]
    with suppress(SettingsError):
        given.append(Layers(read_toml(lab.inbox / _entry(lab, study) / SETTINGS_FILE)).of(None))
    return given


def _entry(lab: Lab, study: str) -> str:
    """Its own name, or that of the split entry of which it is a part."""
    split = [e for e in sorted(entries_for([study])) if split_layers(lab.inbox / e, {})]
    return split[-1] if split else study


def panels_of(lab: Lab, studies: Iterable[str]) -> set[str]:
    latest = (_settings_of(lab, study)[::-1] for study in studies)
    return {
        panel for given in latest for panel in islice(filter(None, (s.panel for s in given)), 1)
    }


def _linked(names: Iterable[str], renames: Mapping[str, str]) -> set[str]:
    """Both sides of each line that leads to the same person."""
    plain = set(map(plain_name, names))
    plain |= {plain_name(new) for old, new in renames.items() if plain_name(old) in plain}
    return {label for pair in renames.items() if plain_name(pair[1]) in plain for label in pair}


def studies_of(lab: Lab, codes: Collection[Code]) -> set[str]:
    """Those whose stored rows hold the person."""
    return {
        study
        for study, panel, *labels in stored_people(lab)
        for code in codes
        if code.panel in (None, panel) and code.study in (None, study)
        if plain_name(code.label) in map(plain_name, labels)
    }


def store_without_forgotten(lab: Lab, name: str, erase_runs: Callable[[str], None]) -> set[str]:
    """Analyses the stored rows again, as the files may be gone or blocked by now.

    Returns the other studies whose history has changed.
    """
    log.info("Storing %s again", name)
    with run_lock(lab, name):
        forgotten, tables = partial(ForgottenPeople(lab).among, name), study_tables(lab, name)
        state = study_states(lab)[name]
        settings = settings_without(kept_settings(lab, name, state.kind), forgotten)
        erase_copies(lab, name, erase_runs, KEPT_SETTINGS, lab.former_names(name).name)
        keep_settings(lab, name, settings)
        # With no fingerprint, files that are in the inbox are read again.
        files, changed = "" if inbox_studies(lab, [name]) else state.fingerprint, set()
        rows = tables[kinds.named(state.kind).rows.name] if state.kind else pl.DataFrame()
        codes = dict(tables["panelist_codes"].select("panelist", "code").rows())
        left, theirs = _split(rows, codes, settings.panel, forgotten)
        stored = (Finding(**row) for row in tables["findings"].to_dicts())
        others = tuple(each for each in stored if not _is_theirs(each, theirs, state.status))
        study = study_without(Study(name, state.kind, settings, left, others), forgotten)
        if len(rows):
            # The rest are found again. Those of a blocked study are about other files.
            of_reading = _of_reading(study) if state.status == "published" else ()
            analysed = _analysed(lab, replace(study, findings=of_reading))
            changed = publish_study(lab, StagedStudy(files, *analysed), cause="files")
        if state.status != "published":
            why = "A panelist was erased since. Run the study again to see what is wrong."
            record_unpublished(lab, StagedStudy(files, study, Results()), state.status, why)
        return changed


def _split(
    rows: pl.DataFrame, codes: dict[str, str], panel: str | None, forgotten: Forgotten
) -> tuple[pl.DataFrame, set[tuple[str, int]]]:
    """The others' stored rows as they were read, before any aliases, and the places of the rest."""
    if rows.is_empty():
        return rows, set()
    people = rows["panelist"].drop_nulls().unique()
    gone = [each for each in people if forgotten([each, codes.get(each, each)], panel)]
    theirs = pl.col("panelist").is_in(gone).fill_null(False)
    places = set(rows.filter(theirs).select("source_file", "source_row").rows())
    return rows.filter(~theirs).with_columns(pl.col("panelist").replace(codes)), places


def _is_theirs(finding: Finding, places: set[tuple[str, int]], status: str) -> bool:
    """Whether it is about their row alone. Where files were not stored, any row may be theirs."""
    if status != "published":
        return finding.source_row is not None
    return (finding.source_file, finding.source_row) in places and "; " not in finding.message


def _of_reading(study: Study) -> tuple[Finding, ...]:
    of_design = {each["meta"]["rule"] for each in expectations(kinds.named(study.kind).suites)}
    return tuple(each for each in study.findings if each.rule not in {*of_design, *ANALYSIS_RULES})


def _analysed(lab: Lab, study: Study) -> tuple[Study, Results]:
    if len(study.rows) and not (study := validate(study)).blocked:
        results = fitted(lab, study)[0]
    else:
        why = "What is left without the panelist who was erased cannot be analysed."
        results = Results(failure=" ".join([why, *(error.message for error in study.errors)]))
    return study, replace(results, tables={}) if results.failure else results


def mention(labels: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them as a whole word."""
    spelt = {
        r"[\W_]*".join(map(re.escape, form.split()))
        for label in labels
        for form in (label, plain_name(label))
    }
    return re.compile(whole_word("|".join(sorted(spelt))), re.IGNORECASE)


def files_of(lab: Lab, study: str) -> list[Path]:
    """The user's own files of a study, and the copies of them."""
    return [*remaining_files(lab, study), *filter(None, [source_of(lab, _entry(lab, study))])]


def files_naming(labels: Collection[str], places: Iterable[Path]) -> set[Path]:
    """The files, among and within `places`, that a search finds the person in."""
    named = mention(labels)
    files = {file for place in places for file in (place, *place.rglob("*")) if file.is_file()}
    return {file for file in files if any(map(named.search, _texts(file)))}


def _texts(file: Path) -> Iterator[str]:
    yield f"{file.parent.name}/{file.name}"
    parts = [file.read_bytes()]
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            parts = [book.read(part) for part in book.namelist() if part.startswith("xl/")]
    for part in parts:
        # Without its zero bytes, UTF-16 reads as the others do.
        yield from (
            part.replace(b"\0", b"").decode(code, "replace") for code in ("utf-8", "cp1252")
        )
