"""What is stored about each study, and how it is replaced."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from dagster_taste import kinds
from dagster_taste.analysis.fitting import records, tables_to_publish
from dagster_taste.analysis.settings import load_lab_settings
from dagster_taste.errors import TasteError, UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.study import listed
from dagster_taste.warehouse import history
from dagster_taste.warehouse.connection import Connection
from dagster_taste.warehouse.files import reading, writing

Status = Literal["published", "blocked", "failed"]


@dataclass(frozen=True)
class State:
    """What became of a study's latest files."""

    status: Status
    fingerprint: str
    message: str | None
    kind: str | None
    model_version: str

    def settles(self, fingerprint: str) -> bool:
        """Whether running files with this fingerprint again would change nothing."""
        current = kinds.model_version(self.kind) in (self.model_version, None)
        done = self.status == "blocked" or (self.status == "published" and current)
        return done and self.fingerprint == fingerprint


def study_states(lab: Lab) -> dict[str, State]:
    with reading(lab) as connection:
        rows = connection.sql(
            "SELECT study, status, split_part(fingerprint, ' ', 1), message, kind, "
            "coalesce(nullif(split_part(fingerprint, ' ', 2), ''), '1') "
            "FROM studies JOIN taste.fingerprints USING (study)"
        ).fetchall()
    return {study: State(*state) for study, *state in rows}


def study_tables(lab: Lab, study: str, *only: str) -> dict[str, pl.DataFrame]:
    """The study's rows of every table, or of `only` some, without the `study` column."""
    tables = kinds.tables()
    with reading(lab) as connection:
        return {n: tables[n].frame(_select(connection, n, study)) for n in only or tables}


def stored_study(lab: Lab, study: str) -> dict[str, pl.DataFrame]:
    """The same, for a name that a user typed."""
    stored = study_states(lab) if lab.root.exists() else {}
    if study not in stored:
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    return study_tables(lab, study)


def publish_study(lab: Lab, staged: StagedStudy) -> set[str]:
    """Replaces all of the study's rows at once, so new scores never show beside old results.

    Returns the other studies whose history this has changed.
    """
    study, changed = staged.study.name, set()
    with writing(lab) as connection:
        _refuse_forgotten(lab, study)
        before = history.panel_of(connection, study)
        _replace(
            connection, staged, kinds.tables(), tables_to_publish(staged.study, staged.results)
        )
        for panel in {before, history.panel_of(connection, study)}:
            if panel is not None:
                aliases = load_lab_settings(lab.settings_file).aliases_of(panel)
                changed |= history.rebuild(connection, panel, aliases, history.basis_of(aliases))
    return changed - {study}


def record_unpublished(lab: Lab, staged: StagedStudy, status: Status, message: str) -> None:
    """Stores why a study is blocked or failed. Results published earlier stay, as stale."""
    with writing(lab) as connection:
        _refuse_forgotten(lab, staged.study.name)
        earlier = _select(connection, "studies", staged.study.name).drop_nulls("published_at")
        # A stale study's kind, panel and date go on describing the results that are stored.
        record = next(earlier.iter_rows(named=True), {})
        record |= {"status": status, "stale": bool(record), "message": message}
        frames = records(staged.study, staged.results, **record)
        if record["stale"]:
            _replace(connection, staged, frames, frames)
        else:
            fits = {
                name: t for name, t in staged.results.tables.items() if name == "fit_diagnostics"
            }
            _replace(connection, staged, kinds.tables(), frames | fits)


def _refuse_forgotten(lab: Lab, study: str) -> None:
    """A run may have been under way when its study was forgotten."""
    if lab.forgotten_mark(study).exists():
        raise TasteError(f"'{study}' was forgotten, so nothing is stored about it.")


def _select(connection: Connection, table: str, study: str) -> pl.DataFrame:
    query = f"SELECT * EXCLUDE (study) FROM main.{table} WHERE study = ?"
    return connection.sql(query, params=[study]).pl()


def _replace(
    connection: Connection,
    staged: StagedStudy,
    cleared: Iterable[str],
    frames: Mapping[str, pl.DataFrame],
) -> None:
    study, version = staged.study.name, kinds.model_version(staged.study.kind)
    for name in cleared:
        connection.execute(f"DELETE FROM main.{name} WHERE study = ?", [study])
    for name, frame in frames.items():
        connection.register("incoming", kinds.tables()[name].frame(frame).to_arrow())
        connection.execute(
            f"INSERT INTO main.{name} BY NAME SELECT ? AS study, * FROM incoming", [study]
        )
    connection.execute("DELETE FROM taste.fingerprints WHERE study = ?", [study])
    stamp = staged.fingerprint if version in ("1", None) else f"{staged.fingerprint} {version}"
    connection.execute("INSERT INTO taste.fingerprints VALUES (?, ?)", [study, stamp])
