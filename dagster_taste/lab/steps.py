"""The steps that take a study from the inbox to the warehouse.

A Dagster check blocks only within its own run, so each step also checks its input itself.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import TasteError, explain
from dagster_taste.inference.memory import remembering
from dagster_taste.inference.time_limit import time_limit
from dagster_taste.lab.fingerprint import files_checksum, fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forgotten_people import ForgottenPeople
from dagster_taste.lab.notifications import send_waiting
from dagster_taste.lab.renaming import publish_in_place
from dagster_taste.lab.reports import KEPT_SETTINGS, keep_settings, refresh_after
from dagster_taste.lab.sources import Source, inbox_studies, split_source
from dagster_taste.lab.staging import Provenance, Stage, StagedStudy, load_staged, save_staged
from dagster_taste.lab.warehouse.store import Status, record_unpublished
from dagster_taste.reading.forgotten import settings_without
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.rules import finding
from dagster_taste.settings import LabSettings
from dagster_taste.studies import fitting
from dagster_taste.studies.parts import split_layers
from dagster_taste.studies.reading import read_study, unread_study
from dagster_taste.studies.settings import Layers, load_lab_settings, read_toml
from dagster_taste.study import Results, Study, listed
from dagster_taste.text.addresses import without_domains

log = logging.getLogger(__name__)


class NotReadyError(TasteError):
    """A step was asked for out of turn. That says nothing new about the study."""


def validate(lab: Lab, name: str) -> tuple[list[Path], StagedStudy]:
    """Reads, validates and stages the study, and records it if it is blocked."""
    source = _source(lab, name)
    with _recording_failure(lab, name):
        settings = load_lab_settings(lab.settings_file)
        # Taken before reading, so that files which change meanwhile count as changed.
        files = source.fingerprint(settings)
        log.info("Reading and checking the session files")
        study, provenance = _read(lab, name, source, settings)
        staged = StagedStudy(files, fitting.validate(study), Results(), provenance)
        save_staged(lab, "validated", staged)
        if errors := staged.study.errors:
            more = f" ({len(errors) - 1} more in findings)" if errors[1:] else ""
            _record(lab, staged, "blocked", f"{errors[0]}{more}")
    return source.paths, staged


def fit(lab: Lab, name: str) -> tuple[StagedStudy, bool]:
    """Stages the results or the failure, and says whether an earlier fit served.

    It never opens the warehouse, so that it can run on another machine.
    """
    validated = _staged(lab, "validated", name)
    if validated.study.blocked:
        raise NotReadyError(f"'{name}' is blocked by its design checks, so it is not fitted.")
    earlier = load_staged(lab, "fitted", name, validated.fingerprint)
    # The same files give fewer rows once somebody is forgotten.
    if (
        earlier
        and earlier.results.failure is None
        and len(earlier.study.rows) == len(validated.study.rows)
    ):
        log.info("These files were fitted before; using that fit")
        return replace(earlier, provenance=validated.provenance), True
    results, reused = fitted(lab, validated.study)
    _source(lab, name)  # It may have been forgotten meanwhile.
    staged = replace(validated, results=results)
    save_staged(lab, "fitted", staged)
    return staged, reused


def fitted(lab: Lab, study: Study) -> tuple[Results, bool]:
    """The results or the failure, and whether earlier draws served."""
    version = f"{study.kind} {kinds.model_version(study.kind)}"
    minutes = load_lab_settings(lab.settings_file).fit_minutes
    with remembering(lab.study_folder(study.name), version) as memory, time_limit(minutes):
        try:
            return fitting.fit(study), memory.sufficed
        except Exception as error:
            # The worker that fits may not reach the warehouse, so the gate records this.
            return Results(failure=explain(error)), False


def gate(lab: Lab, name: str) -> StagedStudy:
    """Records a fit that crashed or did not converge."""
    staged = _staged(lab, "fitted", name)
    if staged.results.failure is not None:
        if not (lab.study_folder(name) / KEPT_SETTINGS).exists():
            keep_settings(lab, name, staged.study.settings)
        _record(lab, staged, "failed", staged.results.failure)
    return staged


def publish(lab: Lab, name: str) -> set[str]:
    """Publishes the staged fit, and returns the other studies whose history has changed."""
    staged = _staged(lab, "fitted", name)
    if staged.results.failure is not None:
        raise NotReadyError(f"'{name}' has no fit that can be published: {staged.results.failure}")
    with _recording_failure(lab, name):
        log.info("Publishing")
        keep_settings(lab, name, staged.study.settings)
        changed = publish_in_place(lab, staged)
    send_waiting(lab)
    return changed


def run_all(lab: Lab, name: str) -> None:
    """Every step but the report. The warehouse then says what became of the study."""
    try:
        if not validate(lab, name)[1].study.blocked:
            fit(lab, name)
            if gate(lab, name).results.failure is None:
                publish(lab, name)
    except TasteError as error:
        log.warning("%s", error)


def record_failure(lab: Lab, name: str, message: str) -> None:
    """Records a failure that no step recorded, with the latest findings if there are any."""
    if lab.forgotten_mark(name).exists():
        return
    try:
        staged = _staged(lab, "validated", name)
    except TasteError:
        staged = StagedStudy("", unread_study(name), Results())
    _record(lab, staged, "failed", message)


def _record(lab: Lab, staged: StagedStudy, status: Status, message: str) -> None:
    """Stores the outcome and writes the report, whose own step the run will not reach."""
    record_unpublished(lab, staged, status, message)
    # A page that cannot be written must not hide what is wrong with the study.
    for reason in set(refresh_after(lab, staged.study.name).values()):
        log.warning("%s", reason)
    send_waiting(lab)


@contextmanager
def _recording_failure(lab: Lab, name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        record_failure(lab, name, explain(error))
        raise TasteError(explain(error)) from error


def _source(lab: Lab, name: str) -> Source:
    if not (source := inbox_studies(lab, [name]).get(name)):
        raise NotReadyError(f"There is no study '{name}' in {lab.inbox}.")
    return source


def _staged(lab: Lab, stage: Stage, name: str) -> StagedStudy:
    files = _source(lab, name).fingerprint(load_lab_settings(lab.settings_file))
    staged = load_staged(lab, stage, name, files)
    if staged is None:
        raise NotReadyError(
            f"The present files of '{name}' have not been {stage}; they may have just changed. "
            "Run the study again from its session files."
        )
    return staged


def _read(lab: Lab, name: str, source: Source, settings: LabSettings) -> tuple[Study, Provenance]:
    path, forgotten = source.paths[0], partial(ForgottenPeople(lab).among, name)
    if len(source.paths) > 1:
        names = listed(path.name for path in source.paths)
        return unread_study(name, finding("shared-name", names=names)), Provenance(name)
    if split_layers(path, {}):
        whole = split_source(lab, source.entry, path, fingerprint([path], settings))
        study, part, layers = whole.study(name, forgotten), whole.parts.get(name), whole.layers
        made = Provenance(source.entry, json.dumps(layers.own["split"]))
        if part is None:
            return study, made
        made, layers = (
            replace(made, series=part.series, checksum=part.checksum),
            whole.layers_of(part),
        )
    else:
        study = replace(read_study(path, settings.study_defaults, forgotten=forgotten), name=name)
        if study.blocked:
            return study, Provenance(name)
        layers = Layers(read_toml(path / SETTINGS_FILE), settings.study_defaults)
        made = Provenance(name, checksum=files_checksum(path))
    given = settings_without(layers.of(study.kind), forgotten).model_dump(
        mode="json", exclude_unset=True
    )
    return study, replace(
        made, settings=without_domains(json.dumps(given, sort_keys=True, ensure_ascii=False))
    )
