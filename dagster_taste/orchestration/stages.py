"""What each step of the pipeline does to a lab, free of Dagster.

A Dagster check blocks only within its own run, so each stage also checks its input itself.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from dagster_taste import analysis, ingest, validation
from dagster_taste.errors import TasteError
from dagster_taste.lab.bundle import Bundle, Stage, load_bundle, save_bundle
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import inbox_studies
from dagster_taste.orchestration.reports import keep_settings, write_report
from dagster_taste.report.summary import located
from dagster_taste.settings import LabSettings, StudySettings, load_lab_settings
from dagster_taste.study import Finding, Results, Study, listed
from dagster_taste.warehouse.store import publish_study, record_setback

log = logging.getLogger(__name__)


class NotReadyError(TasteError):
    """A step was asked for out of turn. That says nothing new about the study."""


def validate(lab: Lab, name: str) -> tuple[list[Path], Bundle]:
    """Reads, validates and stages the study, and records it if it is blocked."""
    lab.create()
    paths = _paths(lab, name)
    with _recording_failure(lab, name):
        settings = load_lab_settings(lab.settings_file)
        # Taken before reading, so that files which change meanwhile count as changed.
        digest = fingerprint(paths, settings)
        log.info("Reading and checking the session files")
        bundle = Bundle(digest, _read(name, paths, settings), Results())
        save_bundle(lab, "validated", bundle)
        errors = [finding for finding in bundle.findings if finding.severity == "error"]
        if errors:
            more = f" ({len(errors) - 1} more in findings)" if errors[1:] else ""
            _set_back(lab, bundle, "blocked", located(errors[0]) + more)
    return paths, bundle


def fit(lab: Lab, name: str) -> tuple[Bundle, bool]:
    """Stages the results or the failure, and says whether an earlier fit served.

    It never opens the warehouse, so that it can run on another machine.
    """
    validated = _staged(lab, "validated", name)
    if validated.study.blocked:
        raise NotReadyError(f"'{name}' is blocked by its design checks, so it is not fitted.")
    earlier = load_bundle(lab, "fitted", name, validated.fingerprint)
    if earlier and earlier.results.failure is None:
        log.info("These files were fitted before; using that fit")
        return earlier, True
    try:
        results = analysis.analyse(validated.study)
    # A panic in Polars is no Exception.
    except (Exception, pl.exceptions.PanicException) as error:
        log.debug("The fit failed", exc_info=True)
        results = Results(failure=explain(error))
    _paths(lab, name)  # It may have been forgotten meanwhile.
    bundle = replace(validated, results=results)
    save_bundle(lab, "fitted", bundle)
    return bundle, False


def gate(lab: Lab, name: str) -> Bundle:
    """Records a fit that crashed or did not converge."""
    bundle = _staged(lab, "fitted", name)
    if bundle.results.failure is not None:
        _set_back(lab, bundle, "failed", bundle.results.failure)
    return bundle


def publish(lab: Lab, name: str) -> Bundle:
    bundle = _staged(lab, "fitted", name)
    if bundle.results.failure is not None:
        raise NotReadyError(f"'{name}' has no fit that can be published: {bundle.results.failure}")
    with _recording_failure(lab, name):
        log.info("Publishing")
        keep_settings(lab, name, bundle.study.settings)
        publish_study(lab, bundle)
    return bundle


def record_failure(lab: Lab, name: str, message: str) -> None:
    """Records a failure that no stage staged, with the latest findings if there are any."""
    if lab.forgotten_mark(name).exists():
        return
    try:
        bundle = _staged(lab, "validated", name)
    except TasteError:
        bundle = Bundle("", _unread(name), Results())
    _set_back(lab, bundle, "failed", message)


def explain(error: BaseException) -> str:
    expected = isinstance(error, TasteError | OSError)
    message = str(error) if expected else f"Unexpected {type(error).__name__}: {error}"
    return message.encode(errors="backslashreplace").decode()


def _set_back(lab: Lab, bundle: Bundle, status: Literal["blocked", "failed"], message: str) -> None:
    """Also reports it, since the run will not reach the report's own step."""
    record_setback(lab, bundle, status, message)
    try:
        write_report(lab, bundle.study.name)
    except (TasteError, OSError) as error:
        # This must not hide what is wrong with the study.
        log.warning("%s", error)


@contextmanager
def _recording_failure(lab: Lab, name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        record_failure(lab, name, explain(error))
        raise TasteError(explain(error)) from error


def _paths(lab: Lab, name: str) -> list[Path]:
    paths = inbox_studies(lab, [name]).get(name)
    if not paths:
        raise NotReadyError(f"There is no study '{name}' in {lab.inbox}.")
    return paths


def _staged(lab: Lab, stage: Stage, name: str) -> Bundle:
    digest = fingerprint(_paths(lab, name), load_lab_settings(lab.settings_file))
    bundle = load_bundle(lab, stage, name, digest)
    if bundle is None:
        raise NotReadyError(
            f"The present files of '{name}' have not been {stage}; they may have just changed. "
            "Run the study again from its session files."
        )
    return bundle


def _read(name: str, paths: list[Path], settings: LabSettings) -> Study:
    if len(paths) > 1:
        message = (
            f"{listed(path.name for path in paths)} in the inbox share one study name. "
            "Rename one, or put the files in one folder."
        )
        return _unread(name, Finding("shared-name", "error", message))
    return validation.validate(replace(ingest.read_study(paths[0], settings).study, name=name))


def _unread(name: str, *findings: Finding) -> Study:
    return Study(name, None, StudySettings(), pl.DataFrame(), findings)
