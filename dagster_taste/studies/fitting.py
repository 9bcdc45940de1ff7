"""Validating and fitting a study that has been read, and the tables that this gives."""

import datetime
import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from dagster_taste import kinds
from dagster_taste.analyses.contract import Analysis
from dagster_taste.errors import BlockedError, explain
from dagster_taste.rules import expectations
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import FINDINGS, LIMITS, PRODUCT_DIFFERENCES, STUDIES


def validate(study: Study) -> Study:
    """The study with the findings of its kind's suites appended."""
    if study.kind is None or (study.blocked and study.rows.is_empty()):
        return study
    # Great Expectations takes seconds to import.
    from dagster_taste.validation.engine import run_suite

    kind = kinds.named(study.kind)
    findings = run_suite(expectations(kind.suites), kind.frames(study))
    if study.blocked:
        # Rows that could not be read leave gaps, which are no fault of the design.
        findings = [f for f in findings if f.severity == "error" and f.source_row]
    return replace(study, findings=(*study.findings, *findings))


def fit(study: Study, analyses: Iterable[Analysis[Any]] | None = None) -> Results:
    """Runs these analyses, or all of the study's kind. One that fails stops no other."""
    if study.blocked:
        raise BlockedError("\n".join([f"'{study.name}' is blocked:", *map(str, study.errors)]))
    results = Results()
    # On matrices of this size, more threads only wait for one another and for the chains.
    with threadpool_limits(1, "blas"):
        for analysis in analyses or kinds.named(study.kind).analyses:
            try:
                if analysis.applies(study):
                    results |= analysis.run(study, results.tables)
            # A panic in Polars is no Exception.
            except (Exception, pl.exceptions.PanicException) as error:
                logging.getLogger(__name__).debug("An analysis failed", exc_info=True)
                results |= Results(failure=explain(error))
    return results


def records(study: Study, results: Results, **status: object) -> dict[str, pl.DataFrame]:
    """The study's rows of `studies` and `findings`."""
    about = {"kind": study.kind, "panel": study.settings.panel, "date": study.settings.date}
    findings = map(asdict, (*study.findings, *results.findings))
    return STUDIES.named([about | status]) | FINDINGS.named(findings)


def tables_to_publish(study: Study, results: Results) -> dict[str, pl.DataFrame]:
    """The study's rows of every table that it fills, without the `study` column."""
    now = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
    about = records(study, results, status="published", stale=False, published_at=now)
    return (
        about
        | _limits(study, results)
        | kinds.named(study.kind).rows.named(study.rows)
        | results.tables
    )


def _limits(study: Study, results: Results) -> dict[str, pl.DataFrame]:
    """The limits and margins by which the study was judged."""
    has_limits = "limits" in kinds.named(study.kind).settings.model_fields
    limits = study.settings.model_dump().get("limits", {}) if has_limits else {}
    differences = results.tables.get(PRODUCT_DIFFERENCES.name, PRODUCT_DIFFERENCES.frame())
    margins = (
        differences.select("attribute", value="margin")
        .drop_nulls("value")
        .unique(maintain_order=True)
    )
    named = [{"name": name, "value": value} for name, value in limits.items()]
    return LIMITS.named([*named, *({"name": "margin"} | row for row in margins.to_dicts())])
