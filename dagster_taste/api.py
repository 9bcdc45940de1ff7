"""Checking and analysing one study from Python, with no lab and no Dagster."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.analysis import fitting, reporting
from dagster_taste.analysis.frames import without_none, write_rows
from dagster_taste.analysis.reading import read_study
from dagster_taste.errors import FitError, UsageError
from dagster_taste.report.page import Figure, Published, render
from dagster_taste.study import Results, Study
from dagster_taste.tables.history import PANELIST_HISTORY
from dagster_taste.tables.records import FINDINGS


@dataclass(frozen=True)
class CheckedStudy:
    """What `check` returns.

    Attributes:
        kind: The kind of study, or None if the data could not be read far enough to tell.
        blocked: Whether a finding is an error, which `analyse` would raise.
        rows: The tidy rows, as in the table `scores` or `judgements`.
        findings: What reading and validation found, as in the table `findings`.
        columns: How each column of the data was taken, and why.
    """

    name: str
    kind: str | None
    blocked: bool
    rows: pl.DataFrame
    findings: pl.DataFrame
    columns: pl.DataFrame


class Analysis:
    """What `analyse` returns. Printing it gives the summary that `taste run` prints.

    Attributes:
        tables: Every table by name, as a lab would publish it. Other kinds' tables are empty.
    """

    def __init__(self, study: Study, results: Results) -> None:
        filled, self._results = fitting.tables_to_publish(study, results), results
        every = {name: table.frame(filled.get(name, ())) for name, table in kinds.tables().items()}
        self._published = Published(study.name, every, study.settings, PANELIST_HISTORY.frame())
        named = pl.lit(study.name).alias("study")
        self.tables = {
            name: rows.with_columns(named).select("study", *rows.columns)
            for name, rows in every.items()
        }

    def __repr__(self) -> str:
        return "\n".join(reporting.summary(self._published.tables))

    @cached_property
    def draws(self) -> dict[str, pl.DataFrame]:
        """The posterior draws behind a table, by its name. Exact methods have none."""
        return self._results.draws()

    @property
    def charts(self) -> dict[str, Any]:
        """The report's charts as Altair charts, by title, each as the report first shows it."""
        return {title: self.chart(title) for title in self._figures}

    def chart(self, title: str, **choices: object) -> Any:
        """One of `charts`, with a value for any of its controls, such as `attribute="Sweet"`."""
        from dagster_taste.report.charts import standalone

        return standalone(self._figures[title], choices)

    def write_report(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the report and any private pages into a new folder, and returns the report."""
        folder = Path(folder)
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Give a new folder, so that nothing is lost.")
        folder.mkdir(mode=0o770, parents=True, exist_ok=True)
        for path, page in reporting.study_pages(self._published):
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(render(page).encode())
        return folder / "index.html"

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        _, page = next(reporting.study_pages(self._published))
        return {b.title: b for part in page.sections for b in part.blocks if isinstance(b, Figure)}


def check(data: Any, settings: Mapping[str, Any] | None = None) -> CheckedStudy:
    """Reads and validates a study, without fitting it. Bad data gives findings, not an error.

    Args:
        data: The path of a session file or of a study's folder, or a Polars or pandas frame
            with the columns of a session file.
        settings: The keys of study.toml. They overrule a study.toml in the folder.

    Example:
        check("my-study/").findings.filter(severity="error")
    """
    study = _validated(data, settings)
    findings = FINDINGS.frame(map(vars, study.findings))
    columns = pl.DataFrame(
        list(study.columns), schema=dict.fromkeys(("header", "taken_as", "why"), str)
    )
    return CheckedStudy(study.name, study.kind, study.blocked, study.rows, findings, columns)


def analyse(data: Any, settings: Mapping[str, Any] | None = None) -> Analysis:
    """Reads, validates and fits a study. It takes the same arguments as `check`.

    Raises:
        TasteError: The study is blocked, or the fit did not converge. The text gives the findings.

    Example:
        analyse(ballots, {"scale": [0, 10]}).tables["panelist_performance"]
    """
    study = _validated(data, settings)
    results = fitting.fit(study)
    if results.failure:
        raise FitError("\n".join([results.failure, *map(str, study.findings)]))
    return Analysis(study, results)


def _validated(data: Any, settings: Mapping[str, Any] | None) -> Study:
    given = without_none(settings or {})
    if isinstance(data, str | os.PathLike):
        if not (path := Path(data).expanduser()).exists():
            raise UsageError(f"{path} does not exist.")
        return fitting.validate(read_study(path, given=given))
    with tempfile.TemporaryDirectory() as folder:
        study = read_study(write_rows(data, Path(folder)), given=given)
    return fitting.validate(replace(study, name="study"))
