"""Validating and fitting a study that has been read, and the tables that this gives."""

import datetime
from dataclasses import asdict, replace

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import BlockedError
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import FINDINGS, STUDIES
from dagster_taste.validation.suites import expectations


def validate(study: Study) -> Study:
    """The study with the findings of its kind's suites appended."""
    if study.kind is None or (study.blocked and study.rows.is_empty()):
        return study
    # Great Expectations takes seconds to import.
    from dagster_taste.validation.engine import run_suite

    kind = kinds.named(study.kind)
    findings = run_suite(expectations(kind.suites), kind.stage("checks").frames(study))
    if study.blocked:
        # Rows that could not be read leave gaps, which are no fault of the design.
        findings = [f for f in findings if f.severity == "error" and f.source_row]
    return replace(study, findings=(*study.findings, *findings))


def fit(study: Study) -> Results:
    if study.blocked:
        raise BlockedError("\n".join([f"'{study.name}' is blocked:", *map(str, study.errors)]))
    return kinds.named(study.kind).stage("model").analyse(study)


def records(study: Study, results: Results, **status: object) -> dict[str, pl.DataFrame]:
    """The study's rows of `studies` and `findings`."""
    about = {"kind": study.kind, "panel": study.settings.panel, "date": study.settings.date}
    findings = map(asdict, (*study.findings, *results.findings))
    return STUDIES.named([about | status]) | FINDINGS.named(findings)


def tables_to_publish(study: Study, results: Results) -> dict[str, pl.DataFrame]:
    """The study's rows of every table that it fills, without the `study` column."""
    now = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
    about = records(study, results, status="published", stale=False, published_at=now)
    return about | kinds.named(study.kind).rows.named(study.rows) | results.tables
