"""What Python programs call: checking and analysing one study, and adding one to a lab."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import tomlkit
from filelock import FileLock

from dagster_taste import kinds
from dagster_taste.errors import FitError, UsageError
from dagster_taste.lab.delivery import deliver
from dagster_taste.lab.folder import Lab
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.report.html import render
from dagster_taste.report.page import Figure, Published
from dagster_taste.studies import fitting, reporting
from dagster_taste.studies.parts import read_studies
from dagster_taste.studies.reading import name_of
from dagster_taste.studies.settings import check_settings, read_toml
from dagster_taste.study import Results, Study
from dagster_taste.tables.history import NO_TRENDS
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
        offers: Settings that the files bear out and that would clear an error, best first, with
            the keys of study.toml. It is empty where only you can answer.
        parts: With `split`, each part by its name. The other attributes then hold them all.
    """

    name: str
    kind: str | None
    blocked: bool
    rows: pl.DataFrame
    findings: pl.DataFrame
    columns: pl.DataFrame
    offers: list[dict[str, Any]]
    parts: "dict[str, CheckedStudy]" = field(default_factory=dict)


class AnalysedStudy:
    """What `analyse` returns. Printing it gives the summary that `taste run` prints.

    Attributes:
        tables: Every table by name, as a lab would publish it. Other kinds' tables are empty.
    """

    def __init__(self, study: Study, results: Results) -> None:
        filled, self._results = fitting.tables_to_publish(study, results), results
        every = {name: table.frame(filled.get(name, ())) for name, table in kinds.tables().items()}
        self._published = Published(study.name, every, study.settings, NO_TRENDS)
        self.tables = {name: _with_study(rows, study.name) for name, rows in every.items()}
        view = pl.SQLContext(product_differences=self.tables["product_differences"], eager=True)
        self.tables["comparisons"] = view.execute(kinds.views()["comparisons"].query)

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


class AnalysedParts:
    """What `analyse` returns with `split`.

    Attributes:
        parts: Each part by its name, as `analyse` returns a lone study.
        tables: Every table by name, with the rows of all parts.
    """

    def __init__(self, parts: dict[str, AnalysedStudy]) -> None:
        self.parts, every = parts, [part.tables for part in parts.values()]
        self.tables = {name: pl.concat(tables[name] for tables in every) for name in every[0]}

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{part}" for name, part in self.parts.items())


def check(data: Any, settings: Mapping[str, Any] | None = None) -> CheckedStudy:
    """Reads and validates a study, without fitting it. Bad data gives findings, not an error.

    Args:
        data: The path of a session file or of a study's folder, or a Polars or pandas frame
            with the columns of a session file.
        settings: The keys of study.toml. They overrule a study.toml in the folder.

    Example:
        check("my-study/").findings.filter(severity="error")
    """
    name, studies = _validated(data, settings)
    parts = {study.name: _checked(study) for study in studies}
    if list(parts) == [name]:
        return parts[name]

    def together(frame: str) -> pl.DataFrame:
        own = (_with_study(getattr(part, frame), part.name) for part in parts.values())
        return pl.concat(own, how="diagonal_relaxed")

    found = {part.kind for part in parts.values() if part.kind}
    offers = [offer for part in parts.values() for offer in part.offers]
    return CheckedStudy(
        name,
        found.pop() if len(found) == 1 else None,
        any(part.blocked for part in parts.values()),
        together("rows"),
        together("findings"),
        together("columns"),
        offers=[offer for n, offer in enumerate(offers) if offer not in offers[:n]],
        parts=parts,
    )


def _with_study(rows: pl.DataFrame, study: str) -> pl.DataFrame:
    return pl.Series("study", [study] * len(rows), pl.String).to_frame().hstack(rows)


def _checked(study: Study) -> CheckedStudy:
    findings = FINDINGS.frame(map(vars, study.findings))
    columns = pl.DataFrame(
        list(study.columns), schema=dict.fromkeys(("header", "taken_as", "why"), str)
    )
    offers = [error.offer for error in study.errors if error.offer]
    return CheckedStudy(
        study.name, study.kind, study.blocked, study.rows, findings, columns, offers
    )


def analyse(data: Any, settings: Mapping[str, Any] | None = None) -> AnalysedStudy | AnalysedParts:
    """Reads, validates and fits a study. It takes the same arguments as `check`.

    Raises:
        TasteError: The study is blocked, or the fit did not converge. The text gives the findings.

    Example:
        analyse(ballots, {"scale": [0, 10]}).tables["panelist_performance"]
    """
    name, studies = _validated(data, settings)
    parts = {study.name: _analysed(study) for study in studies}
    return parts[name] if list(parts) == [name] else AnalysedParts(parts)


def _analysed(study: Study) -> AnalysedStudy:
    results = fitting.fit(study)
    if results.failure:
        raise FitError("\n".join([results.failure, *map(str, study.findings)]))
    return AnalysedStudy(study, results)


def _validated(data: Any, settings: Mapping[str, Any] | None) -> tuple[str, list[Study]]:
    """The source's name, and its one study or its parts."""
    given = _without_none(settings or {})
    if isinstance(data, str | os.PathLike):
        if not (path := Path(data).expanduser()).exists():
            raise UsageError(f"{path} does not exist.")
        name, studies = name_of(path), read_studies(path, given=given)
    else:
        with tempfile.TemporaryDirectory() as folder:
            name = "study"
            studies = read_studies(_write_rows(data, Path(folder)), given=given, name=name)
    return name, list(map(fitting.validate, studies))


def connect(lab: str | os.PathLike[str] | None = None) -> Any:
    """A read-only DuckDB connection to the lab's results as they are now.

    It goes on seeing those. Call it again to see a later run, whatever else is still open.

    Args:
        lab: The lab's folder. By default it is TASTE_LAB, or else ./lab.

    Example:
        connect("lab").sql("from panelist_performance").pl()
    """
    from dagster_taste.lab.warehouse.connection import opened
    from dagster_taste.lab.warehouse.query import results_file

    return opened(results_file(Lab.chosen(lab)))


def add_study(
    lab: str | os.PathLike[str],
    study: str,
    rows: Any,
    settings: Mapping[str, Any] | None = None,
    split: Sequence[str] | None = None,
) -> None:
    """Puts rows in a lab's inbox as a study, for the sensor or `taste run` to analyse.

    The study appears whole. The same call again changes nothing, and other rows replace the
    earlier ones, which are archived. A study that came from anywhere else is refused.

    Args:
        lab: The lab's folder.
        study: The study's name.
        rows: A Polars or pandas frame, or a list of dicts, with the columns of a session file.
        settings: The keys of study.toml.
        split: Short for that key, which makes a study of each date or product in the rows.

    Example:
        add_study("/data/lab", "march", ballots, {"scale": [0, 10]})
    """
    folder, settings = Lab.at(lab), _without_none({"split": split, **(settings or {})})
    # An asset that runs every night must not undo `taste forget`.
    if folder.forgotten_mark(study).exists():
        raise UsageError(f"'{study}' was forgotten. Only `taste run` can bring it back.")
    folder.create()
    # Always the same path, by which the inbox knows an earlier copy as this call's own.
    source = folder.private / "add_study"
    with FileLock(folder.private / "add_study.lock"):
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir()
        try:
            _write_rows(rows, source)
            if settings:
                text = tomlkit.dumps(settings, sort_keys=True)
                (source / SETTINGS_FILE).write_text(text, encoding="utf-8")
                check_settings(read_toml(source / SETTINGS_FILE))
            deliver(folder, [source], study)
        finally:
            shutil.rmtree(source)


def _write_rows(rows: Any, folder: Path) -> Path:
    """Writes a Polars frame, a pandas frame or a list of dicts as a session file."""
    if hasattr(rows, "reset_index"):
        # pandas keeps labels in a named index, and lets a column mix text with numbers.
        rows = rows.reset_index([n for n in rows.index.names if n and n not in rows]).rename(
            columns=str
        )
        if rows.columns.has_duplicates:
            raise UsageError(
                f"Two columns are called {rows.columns[rows.columns.duplicated()][0]}."
            )
        rows = pl.from_pandas(rows.astype({c: "string" for c in rows if rows[c].dtype == object}))
    is_frame = isinstance(rows, pl.DataFrame | pl.LazyFrame)
    frame = rows.lazy().collect() if is_frame else pl.DataFrame(rows, infer_schema_length=None)
    if frame.is_empty():
        raise UsageError("There are no rows.")
    frame.rechunk().write_parquet(folder / "rows.parquet")
    return folder / "rows.parquet"


def _without_none(value: Any) -> Any:
    """TOML has no None: a setting that is None is left out."""
    if isinstance(value, Mapping):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value
