"""Writing notifications, in the same transaction as what they tell of. They name no panelist."""

import datetime
import uuid

import polars as pl

from dagster_taste import kinds
from dagster_taste.errors import SettingsError
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.connection import Connection
from dagster_taste.lab.warehouse.rows import select
from dagster_taste.report.headlines import clipped
from dagster_taste.report.record import CAUSES, change_sentence
from dagster_taste.studies.settings import load_lab_settings
from dagster_taste.study import Study, counted, listed


def addresses(lab: Lab) -> list[str]:
    """None while lab.toml cannot be read, which stops every study with a message of its own."""
    try:
        return load_lab_settings(lab.settings_file).notify.urls
    except SettingsError:
        return []


def enqueue(connection: Connection, lab: Lab, study: str | None, title: str, body: str) -> None:
    if addresses(lab):
        key = f"{datetime.datetime.now(datetime.UTC):%Y%m%d%H%M%S%f}-{uuid.uuid4().hex[:8]}"
        connection.execute(
            "INSERT INTO taste.outbox VALUES (?, ?, ?, ?)", [study, key, title, body]
        )


def announce_revision(connection: Connection, lab: Lab, study: str, revision: int) -> None:
    """One message for all that the revision changed, and all that it newly holds or rejects."""
    if not addresses(lab):
        return
    decisions = select(connection, "decisions", study)
    changes = select(connection, "decision_changes", study).filter(revision=revision)
    same = ["topic", "subject", "verdict"]
    new = decisions.filter(revision=revision).join(
        decisions.filter(revision=revision - 1), on=same, how="anti", maintain_order="left"
    )
    cause = select(connection, "revisions", study).filter(revision=revision)["cause"][0]
    titles, lines = [], []
    if len(changes):
        on_people = pl.col("topic").is_in([e.topic for e in kinds.verdicts() if e.on_people])
        titles.append(f"{counted(len(changes), 'decision')} changed")
        lines.append(f"In revision {revision}, {CAUSES[cause]}.")
        lines += map(
            change_sentence, changes.filter(~on_people).sort("topic", "subject").to_dicts()
        )
        if people := len(changes.filter(on_people)):
            lines.append(
                f"{counted(people, 'verdict')} on panelists changed. The report says whose."
            )
    for each in kinds.verdicts():
        for verdict, word in each.announced.items():
            if (
                own := new.filter(topic=each.topic, verdict=verdict)
                .select("subject", "reasons")
                .rows()
            ):
                titles.append(f"{counted(len(own), each.topic)} {word}")
                lines += [f"{subject} is {word} ({verdict}). {reasons}" for subject, reasons in own]
    if lines:
        enqueue(connection, lab, study, f"{study}: {listed(titles)}", "\n".join(clipped(lines, 30)))


def announce_fault(connection: Connection, lab: Lab, study: Study, status: str) -> None:
    """The findings' own words stay out, since they quote people's codes and cells."""
    rules = listed(dict.fromkeys(error.rule for error in study.errors))
    body = (
        f"The study {study.name} is blocked ({rules})."
        if rules
        else f"The analysis of {study.name} failed."
    )
    enqueue(connection, lab, study.name, f"{study.name}: {status}", f"{body} Its report says why.")
