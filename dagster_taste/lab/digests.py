"""Writing the lab's digests, and taking a forgotten study out of them."""

import datetime
import json
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from dagster_taste import kinds
from dagster_taste.atomic import replacing
from dagster_taste.errors import SettingsError
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.notifications import send_waiting
from dagster_taste.lab.warehouse.files import writing
from dagster_taste.lab.warehouse.outbox import addresses, enqueue
from dagster_taste.lab.warehouse.panels import drifting_products, standing_alerts
from dagster_taste.lab.warehouse.query import current_verdicts, decision_changes
from dagster_taste.lab.warehouse.store import State, study_states
from dagster_taste.report.digest_page import Topic, digest_page, headline
from dagster_taste.report.file_names import DIGESTS, file_names
from dagster_taste.report.record import CAUSES, change_sentence

_STAMP = "%Y-%m-%dT%H%M%S.%f%z"


def write_digest(lab: Lab) -> tuple[Path, list[Topic]]:
    with FileLock(lab.private / "digests.lock"):
        states, stamp = study_states(lab), datetime.datetime.now(datetime.UTC).strftime(_STAMP)
        topics = _without_forgotten(lab, _topics(lab, states))
        told = {topic.title: {tuple(row) for row in topic.rows} for topic in _load(lab, "told")}
        shown = [
            replace(t, rows=[row for row in t.rows if tuple(row[:2]) not in told.get(t.title, ())])
            for t in topics
        ]
        _save(lab, stamp, shown)
        path = _draw(lab, stamp, shown, states)
        if addresses(lab):
            with writing(lab) as connection:
                enqueue(connection, lab, None, "The sensory lab's digest", headline(shown))
        # Last, so that a kill repeats a flag rather than loses it.
        _save(lab, "told", [replace(t, rows=[row[:2] for row in t.rows]) for t in topics if t.once])
    send_waiting(lab)
    return path, shown


def digests_about(lab: Lab, study: str) -> set[str]:
    """The digests that name a study, by their pages' file names without the extension."""
    stored = (file.stem for file in (lab.private / DIGESTS).glob("*.json"))
    return {n for n in stored if any(row[0] == study for t in _load(lab, n) for row in t.rows)}


def drop_study(lab: Lab, study: str) -> None:
    with FileLock(lab.private / "digests.lock"):
        for name in digests_about(lab, study):
            kept = [
                replace(t, rows=[row for row in t.rows if row[0] != study])
                for t in _load(lab, name)
            ]
            if name != "told":
                _draw(lab, name, kept, study_states(lab))
            _save(lab, name, kept)


def _without_forgotten(lab: Lab, topics: list[Topic]) -> list[Topic]:
    return [
        replace(t, rows=[row for row in t.rows if not lab.forgotten_mark(row[0]).exists()])
        for t in topics
    ]


def _topics(lab: Lab, states: dict[str, State]) -> list[Topic]:
    blocked, failed, left = (
        [
            (study, s.message)
            for study, s in sorted(states.items())
            if s.status == status and s.message
        ]
        for status in ("blocked", "failed", "published")
    )
    # A run that was killed has recorded nothing, and shows only as work left undone.
    try:
        why = "Its latest files have no results: its run was cut short or is yet to come."
        undone = [(study, why) for study in sorted(set(backlog(lab)) - dict(failed).keys())]
    except SettingsError as error:
        undone = [("Every new or changed study", str(error))]
    changes = [
        (row["study"], f"Revision {row['revision']}. {change_sentence(row)}", CAUSES[row["cause"]])
        for row in decision_changes(lab).to_dicts()
    ]
    return [
        Topic("Changed decisions", ["Study", "Change", "Why"], changes, once=True),
        *_bad_verdicts(lab),
        # Known by the study in which it began, so that a lasting alert is told once.
        Topic(
            "New alerts", ["Since", "Panelist", "Panel", "Change"], standing_alerts(lab), once=True
        ),
        Topic(
            "Drifting products", ["Study", "Product", "Change"], drifting_products(lab), once=True
        ),
        Topic("Blocked studies", ["Study", "Why"], blocked),
        Topic("Failed studies", ["Study", "Why"], failed),
        Topic("Rows that left a log", ["Study", "Why"], left, once=True),
        Topic("Not analysed", ["Study", "Why"], undone),
    ]


def _bad_verdicts(lab: Lab) -> list[Topic]:
    """Where two analyses fail one subject, the later one has the fuller reasons."""
    bad = current_verdicts(lab).filter("bad")
    rows: dict[tuple[str, str], dict[tuple[str, str], str]] = {}
    for each in kinds.verdicts():
        if each.digest:
            own = bad.filter(topic=each.topic).select("study", "subject", "reasons").rows()
            rows.setdefault(each.digest, {}).update({(s, who): why or "" for s, who, why in own})
    return [
        Topic(title, ["Study", noun, "Reasons"], [(*k, own[k]) for k in sorted(own)], once=True)
        for (title, noun), own in rows.items()
    ]


def _draw(lab: Lab, stamp: str, topics: list[Topic], states: dict[str, State]) -> Path:
    links = {study: f"../{name}/index.html" for study, name in file_names(states).items()}
    html = digest_page(topics, links, datetime.datetime.strptime(stamp, _STAMP))
    lab.reports.mkdir(mode=0o770, exist_ok=True)
    path = lab.reports / DIGESTS / f"{stamp}.html"
    newest = stamp == max(file.stem for file in (lab.private / DIGESTS).glob("[0-9]*.json"))
    for target in (path, path.with_name("latest.html")) if newest else (path,):
        with replacing(target) as draft:
            draft.write_text(html, encoding="utf-8")
    return path


def _load(lab: Lab, name: str) -> list[Topic]:
    path = lab.private / DIGESTS / f"{name}.json"
    return [Topic(**topic) for topic in json.loads(path.read_bytes())] if path.exists() else []


def _save(lab: Lab, name: str, topics: list[Topic]) -> None:
    with replacing(lab.private / DIGESTS / f"{name}.json") as draft:
        draft.write_text(json.dumps([asdict(topic) for topic in topics]))
