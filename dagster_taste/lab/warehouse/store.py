"""What is stored about each study, and how it is replaced."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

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
from dagster_taste.lab.warehouse.outbox import announce_fault, announce_revision
from dagster_taste.lab.warehouse.record import add_revision, stored_answers
from dagster_taste.lab.warehouse.record_erasure import erase_people
from dagster_taste.lab.warehouse.rows import insert, select
from dagster_taste.lab.warehouse.schema import note_traces
from dagster_taste.studies.fitting import records, tables_to_publish
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import listed
from dagster_taste.tables.records import STUDIES
from dagster_taste.tables.revisions import DECISION_CHANGES, RECORD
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
    source: str
    split: str | None
    revision: int | None

    def settles(self, fingerprint: str) -> bool:
        """Whether running files with this fingerprint again would change nothing."""
        current = kinds.model_version(self.kind) in (self.model_version, None)
        done = self.status == "blocked" or (self.status == "published" and current)
        return done and self.fingerprint == fingerprint


def study_states(lab: Lab) -> dict[str, State]:
    with reading(lab) as connection:
        rows = connection.sql(
            "SELECT study, status, split_part(fingerprint, ' ', 1), message, kind, "
            "coalesce(nullif(split_part(fingerprint, ' ', 2), ''), '1'), source, split, revision "
            "FROM studies JOIN taste.fingerprints USING (study)"
        ).fetchall()
    return {study: State(*state) for study, *state in rows}


def study_tables(lab: Lab, study: str, *only: str) -> dict[str, pl.DataFrame]:
    """The study's rows of every table, or of `only` some, without the `study` column."""
    tables = kinds.tables() | {DECISION_CHANGES.name: DECISION_CHANGES}
    with reading(lab) as connection:
        # Most tables are of other kinds, and one query finds that sooner than one each.
        query = " UNION ALL ".join(
            f"(SELECT '{n}' FROM main.{n} WHERE study = $1 LIMIT 1)" for n in only or tables
        )
        filled = {name for (name,) in connection.execute(query, [study]).fetchall()}
        return {
            n: tables[n].frame(select(connection, n, study) if n in filled else ())
            for n in only or tables
        }


def stored_study(lab: Lab, study: str) -> dict[str, pl.DataFrame]:
    """The same, for a name that a user typed."""
    stored = study_states(lab) if lab.root.exists() else {}
    if study not in stored:
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    return study_tables(lab, study)


def publish_study(
    lab: Lab,
    staged: StagedStudy,
    renamed: Sequence[str] = (),
    replaced: Sequence[str] = (),
    cause: str | None = None,
) -> set[str]:
    """Replaces all of the study's rows at once, so new scores never show beside old results.

    The results of the studies that it was `renamed` from, or has `replaced`, go. It takes over the
    record of the first. With a failure, only the scores stand. Returns the other studies whose
    history this has changed.
    """
    study, frames = staged.study.name, tables_to_publish(staged.study, staged.results)
    if failure := staged.results.failure:
        frames |= records(
            staged.study, staged.results, status="failed", stale=False, message=failure
        )
    with writing(lab) as connection:
        _refuse_forgotten(lab, staged)
        people = (
            staged.study.rows.get_column("panelist", default=pl.Series([])).drop_nulls().unique()
        )
        if ForgottenPeople(lab).among(study, people, staged.study.settings.panel):
            raise TasteError("A panelist was forgotten while the study ran. Run it again.")
        before = {history.panel_of(connection, name) for name in (study, *renamed, *replaced)}
        answers = stored_answers(connection, renamed[0] if renamed else study)
        if renamed and select(connection, "revisions", study).is_empty():
            for table in RECORD:
                query = f"UPDATE main.{table.name} SET study = ? WHERE study = ?"
                connection.execute(query, [study, renamed[0]])
        remove_studies(connection, [*renamed, *replaced])
        _replace(connection, staged, _result_tables(), frames)
        _record(connection, lab, staged, answers, cause)
        changed = _rebuild(connection, lab, {*before, history.panel_of(connection, study)})
    return changed - {study}


def remove_studies(connection: Connection, studies: Sequence[str]) -> None:
    """All but their record."""
    if studies:
        note_traces(connection)
        for table in (*_result_tables(), "taste.fingerprints"):
            connection.execute(f"DELETE FROM {table} WHERE study = ANY(?)", [list(studies)])


def _result_tables() -> list[str]:
    return [name for name, table in kinds.tables().items() if not table.append_only]


def _record(
    connection: Connection,
    lab: Lab,
    staged: StagedStudy,
    answers: pl.DataFrame | None = None,
    cause: str | None = None,
) -> None:
    if revision := add_revision(connection, staged, answers, cause):
        if people := ForgottenPeople(lab):
            erase_people(connection, people, staged.study.name)
        announce_revision(connection, lab, staged.study.name, revision)


def erase_from_record(lab: Lab) -> None:
    with writing(lab) as connection:
        note_traces(connection)
        erase_people(connection, ForgottenPeople(lab))


def unsettle(lab: Lab, studies: Sequence[str]) -> None:
    """Has the next run read these studies again, though their files are the same."""
    with writing(lab) as connection:
        query = "UPDATE taste.fingerprints SET fingerprint = '' WHERE study = ANY(?::VARCHAR[])"
        connection.execute(query, [list(studies)])


def studies_from(lab: Lab, entry: str) -> list[str]:
    """All that were made from an entry of the inbox, also those of which only a record is left."""
    query = """
        SELECT study FROM studies WHERE source = $1 UNION
        SELECT study FROM revisions ANTI JOIN studies USING (study) WHERE $1 IN (source, study)
    """
    with reading(lab) as connection:
        return [study for (study,) in connection.execute(query, [entry]).fetchall()]


def stored_people(lab: Lab) -> list[tuple[str, str | None, str, str]]:
    """The study, its panel, and each panelist's name in the tables and code in the files."""
    with reading(lab) as connection:
        topics = [each.topic for each in kinds.verdicts() if each.on_people]
        query = f"""
            SELECT study, panel, panelist, code FROM (
                {people_query()}
                UNION SELECT study, panelist, panelist FROM score_changes WHERE panelist NOTNULL
                UNION SELECT study, subject, subject FROM decisions WHERE topic IN {topics}
            ) LEFT JOIN studies USING (study)
        """
        return connection.sql(query).fetchall()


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
        _refuse_forgotten(lab, staged)
        stored = select(connection, "studies", study)
        if (status, message) not in stored.select("status", "message").rows():
            announce_fault(connection, lab, staged.study, status)
        earlier = stored.drop_nulls("published_at")
        # A stale study's kind, panel and date go on describing the results that are stored.
        record = next(earlier.iter_rows(named=True), {})
        record |= {"status": status, "stale": bool(record), "message": message}
        given = staged.results.tables
        # Beside earlier results only verdicts are renewed, since a rejection must not wait.
        ran = [a for a in kinds.analyses() if a.verdicts or not record["stale"]]
        own = {table.name for analysis in ran for table in analysis.tables} | {TARGETS.name}
        counted = {name: rows for name, rows in given.items() if name in own}
        frames = records(staged.study, staged.results, **record)
        before = history.panel_of(connection, study)
        if not record["stale"]:
            fits = {name: rows for name, rows in given.items() if name == "fit_diagnostics"}
            _replace(connection, staged, _result_tables(), frames | counted | fits)
        else:
            if counted:
                apply_aliases(connection, [study], {})
            _replace(connection, staged, frames | counted, frames | counted)
        if any(each.table.name in counted for each in kinds.verdicts()):
            _record(connection, lab, staged)
        if counted or not record["stale"]:
            _rebuild(connection, lab, {before, history.panel_of(connection, study)})


def _refuse_forgotten(lab: Lab, staged: StagedStudy) -> None:
    """A run may have been under way when its study was forgotten."""
    study = staged.study.name
    if any(
        lab.forgotten_mark(name).exists() for name in (study, staged.provenance.source or study)
    ):
        raise TasteError(f"'{study}' was forgotten, so nothing is stored about it.")


def _replace(
    connection: Connection,
    staged: StagedStudy,
    cleared: Iterable[str],
    frames: Mapping[str, pl.DataFrame],
) -> None:
    study, version = staged.study.name, kinds.model_version(staged.study.kind)
    made, stored = staged.provenance, select(connection, "studies", study)
    query = "SELECT split FROM taste.fingerprints WHERE study = ?"
    split = connection.execute(query, [study]).fetchone()
    # Stale results go on saying where they came from.
    kept = split and (frames["studies"]["stale"][0] or not made.source)
    about: dict[str, Any] = {"source": made.source or study, "series": made.series}
    if len(stored):
        note_traces(connection)
        about = stored.select(*about).row(0, named=True) if kept else about
        for name in (*cleared, "taste.fingerprints"):
            connection.execute(f"DELETE FROM {name} WHERE study = ?", [study])
    query = "SELECT max(revision) FROM main.revisions WHERE study = ?"
    about["revision"] = connection.execute(query, [study]).fetchall()[0][0]
    record = frames["studies"].row(0, named=True) | about
    insert(connection, study, {**frames, **STUDIES.named([record])})
    stamp = staged.fingerprint if version in ("1", None) else f"{staged.fingerprint} {version}"
    query = "INSERT INTO taste.fingerprints VALUES (?, ?, ?)"
    connection.execute(query, [study, stamp, split[0] if split and kept else made.split])
