"""What is stored about each study, and how it is replaced."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Literal

import polars as pl

from dagster_taste.errors import TasteError
from dagster_taste.lab.bundle import Bundle
from dagster_taste.lab.folder import Lab
from dagster_taste.settings import load_lab_settings
from dagster_taste.tables import TABLES
from dagster_taste.warehouse import history
from dagster_taste.warehouse.connection import Connection
from dagster_taste.warehouse.files import reading, writing
from dagster_taste.warehouse.schema import stored_tables

Status = Literal["published", "blocked", "failed"]


@dataclass(frozen=True)
class State:
    status: Status
    fingerprint: str
    message: str | None

    def settles(self, fingerprint: str) -> bool:
        """Whether running files with this fingerprint again would change nothing."""
        return self.fingerprint == fingerprint and self.status != "failed"


def study_states(lab: Lab) -> dict[str, State]:
    with reading(lab) as connection:
        rows = connection.sql(
            "SELECT study, status, fingerprint, message "
            "FROM studies JOIN taste.fingerprints USING (study)"
        ).fetchall()
    return {study: State(*state) for study, *state in rows}


def study_tables(lab: Lab, study: str) -> dict[str, pl.DataFrame]:
    """The study's rows of every table, without the `study` column."""
    with reading(lab) as connection:
        stored = stored_tables(connection)
        return {
            name: table.frame(_select(connection, name, study) if name in stored else ())
            for name, table in TABLES.items()
        }


def publish_study(lab: Lab, bundle: Bundle) -> None:
    """Replaces all of the study's rows at once, so new scores never show beside old results."""
    now = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
    record = _description(bundle) | {"status": "published", "stale": False, "published_at": now}
    frames = {
        **bundle.results.tables,
        bundle.rows_table: bundle.study.rows,
        "findings": _findings(bundle),
        "studies": TABLES["studies"].frame([record]),
    }
    study = bundle.study.name
    with writing(lab) as connection:
        _refuse_forgotten(lab, study)
        before = history.panel_of(connection, study)
        _replace(connection, study, bundle.fingerprint, TABLES, frames)
        for panel in {before, history.panel_of(connection, study)}:
            if panel is not None:
                aliases = load_lab_settings(lab.settings_file).aliases_of(panel)
                history.rebuild(connection, panel, aliases, history.basis_of(aliases))


def record_setback(
    lab: Lab, bundle: Bundle, status: Literal["blocked", "failed"], message: str
) -> None:
    """Stores the status and the latest findings. Results published earlier stay, as stale."""
    study = bundle.study.name
    frames = {"findings": _findings(bundle)}
    with writing(lab) as connection:
        _refuse_forgotten(lab, study)
        earlier = _select(connection, "studies", study).drop_nulls("published_at").to_dicts()
        # A stale study's kind, panel and date go on describing the results that are stored.
        record = earlier[0] if earlier else _description(bundle)
        record |= {"status": status, "stale": bool(earlier), "message": message}
        frames["studies"] = TABLES["studies"].frame([record])
        if not earlier and "fit_diagnostics" in bundle.results.tables:
            frames["fit_diagnostics"] = bundle.results.tables["fit_diagnostics"]
        _replace(connection, study, bundle.fingerprint, frames if earlier else TABLES, frames)


def _refuse_forgotten(lab: Lab, study: str) -> None:
    """A run may have been under way when its study was forgotten."""
    if lab.forgotten_mark(study).exists():
        raise TasteError(f"'{study}' was forgotten, so nothing is stored about it.")


def _description(bundle: Bundle) -> dict[str, object]:
    settings = bundle.study.settings
    return {"kind": bundle.study.kind, "panel": settings.panel, "date": settings.date}


def _findings(bundle: Bundle) -> pl.DataFrame:
    return TABLES["findings"].frame(asdict(finding) for finding in bundle.findings)


def _select(connection: Connection, table: str, study: str) -> pl.DataFrame:
    query = f"SELECT * EXCLUDE (study) FROM main.{table} WHERE study = ?"
    return connection.sql(query, params=[study]).pl()


def _replace(
    connection: Connection,
    study: str,
    fingerprint: str,
    cleared: Iterable[str],
    frames: Mapping[str, pl.DataFrame],
) -> None:
    for name in cleared:
        connection.execute(f"DELETE FROM main.{name} WHERE study = ?", [study])
    for name, frame in frames.items():
        connection.register("incoming", TABLES[name].frame(frame).to_arrow())
        connection.execute(
            f"INSERT INTO main.{name} BY NAME SELECT ? AS study, * FROM incoming", [study]
        )
    connection.execute("DELETE FROM taste.fingerprints WHERE study = ?", [study])
    connection.execute("INSERT INTO taste.fingerprints VALUES (?, ?)", [study, fingerprint])
