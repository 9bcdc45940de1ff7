"""What is stored about each study, and how it is replaced."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import TasteError, UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forgotten_people import ForgottenPeople
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse import history
from dagster_taste.lab.warehouse.aliases import apply_aliases, people_query
from dagster_taste.lab.warehouse.connection import Connection
from dagster_taste.lab.warehouse.files import reading, writing
from dagster_taste.lab.warehouse.schema import note_traces
from dagster_taste.studies.fitting import records, tables_to_publish
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import listed
from dagster_taste.tables.scored import TARGETS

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
        # Most tables are of other kinds, and one query finds that sooner than one each.
        query = " UNION ALL ".join(
            f"(SELECT '{n}' FROM main.{n} WHERE study = $1 LIMIT 1)" for n in only or tables
        )
        filled = {name for (name,) in connection.execute(query, [study]).fetchall()}
        return {
            n: tables[n].frame(_select(connection, n, study) if n in filled else ())
            for n in only or tables
        }


def stored_study(lab: Lab, study: str) -> dict[str, pl.DataFrame]:
    """The same, for a name that a user typed."""
    stored = study_states(lab) if lab.root.exists() else {}
    if study not in stored:
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    return study_tables(lab, study)


def publish_study(lab: Lab, staged: StagedStudy, formerly: Sequence[str] = ()) -> set[str]:
    """Replaces all of the study's rows at once, so new scores never show beside old results.

    Its rows under the names that it had `formerly` go. With a failure, only the scores stand.
    Returns the other studies whose history this has changed.
    """
    study, frames = staged.study.name, tables_to_publish(staged.study, staged.results)
    if failure := staged.results.failure:
        frames |= records(
            staged.study, staged.results, status="failed", stale=False, message=failure
        )
    with writing(lab) as connection:
        _refuse_forgotten(lab, study)
        people = (
            staged.study.rows.get_column("panelist", default=pl.Series([])).drop_nulls().unique()
        )
        if ForgottenPeople(lab).among(study, people, staged.study.settings.panel):
            raise TasteError("A panelist was forgotten while the study ran. Run it again.")
        before = {history.panel_of(connection, name) for name in (study, *formerly)}
        for name in formerly:
            note_traces(connection)
            for table in (*(f"main.{table}" for table in kinds.tables()), "taste.fingerprints"):
                connection.execute(f"DELETE FROM {table} WHERE study = ?", [name])
        _replace(connection, staged, kinds.tables(), frames)
        changed = _rebuild(connection, lab, {*before, history.panel_of(connection, study)})
    return changed - {study}


def unsettle(lab: Lab, studies: Sequence[str]) -> None:
    """Has the next run read these studies again, though their files are the same."""
    with writing(lab) as connection:
        query = "UPDATE taste.fingerprints SET fingerprint = '' WHERE study = ANY(?::VARCHAR[])"
        connection.execute(query, [list(studies)])


def stored_people(lab: Lab) -> list[tuple[str, str | None, str, str]]:
    """The study, its panel, and each panelist's name in the tables and code in the files."""
    with reading(lab) as connection:
        people = f"({people_query()}) JOIN studies USING (study)"
        return connection.sql(f"SELECT study, panel, panelist, code FROM {people}").fetchall()


def _rebuild(connection: Connection, lab: Lab, panels: set[str | None]) -> set[str]:
    changed = set()
    for panel in sorted(panel for panel in panels if panel is not None):
        aliases = load_lab_settings(lab.settings_file).aliases_of(panel)
        changed |= history.rebuild(connection, panel, aliases, history.basis_of(aliases))
    return changed


def record_unpublished(lab: Lab, staged: StagedStudy, status: Status, message: str) -> None:
    """Stores why a study is blocked or failed, and the results of the analyses that did not fail.

    Other results that were published earlier stay, as stale.
    """
    study = staged.study.name
    with writing(lab) as connection:
        _refuse_forgotten(lab, study)
        earlier = _select(connection, "studies", study).drop_nulls("published_at")
        # A stale study's kind, panel and date go on describing the results that are stored.
        record = next(earlier.iter_rows(named=True), {})
        record |= {"status": status, "stale": bool(record), "message": message}
        given, tables = staged.results.tables, kinds.tables()
        # Beside earlier results only verdicts are renewed, since a rejection must not wait.
        ran = [a for a in kinds.analyses() if a.verdicts or not record["stale"]]
        own = {table.name for analysis in ran for table in analysis.tables} | {TARGETS.name}
        counted = {name: rows for name, rows in given.items() if name in own}
        frames = records(staged.study, staged.results, **record)
        before = history.panel_of(connection, study)
        if not record["stale"]:
            fits = {name: rows for name, rows in given.items() if name == "fit_diagnostics"}
            _replace(connection, staged, tables, frames | counted | fits)
        else:
            if counted:
                apply_aliases(connection, [study], {})
            _replace(connection, staged, frames | counted, frames | counted)
        if counted or not record["stale"]:
            _rebuild(connection, lab, {before, history.panel_of(connection, study)})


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
    if len(_select(connection, "studies", study)):
        note_traces(connection)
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
