"""Taking a forgotten person out of the record, which is otherwise only ever added to."""

import json
from functools import partial

from dagster_taste import kinds
from dagster_taste.lab.forgotten_people import ForgottenPeople
from dagster_taste.lab.warehouse.connection import Connection
from dagster_taste.reading.forgotten import Forgotten, redacted


def erase_people(connection: Connection, people: ForgottenPeople, study: str | None = None) -> None:
    """Takes those who are forgotten out of one study's record, or out of all."""
    topics = [each.topic for each in kinds.verdicts() if each.on_people]
    revisions = connection.sql(
        "SELECT study, r.revision, panel, settings, files FROM main.revisions r "
        "LEFT JOIN main.studies USING (study) WHERE study = coalesce(?, study)",
        params=[study],
    ).fetchall()
    for name, revision, panel, settings, files in revisions:
        panel = panel or json.loads(settings or "{}").get("panel")
        forgotten, ours = partial(people.among, name), "study = $1 AND revision = $2"
        for table, column, rows in (
            ("decisions", "subject", f"{ours} AND topic IN {topics}"),
            ("score_changes", "panelist", ours),
        ):
            query = f"SELECT DISTINCT {column} FROM main.{table} WHERE {rows} AND {column} NOTNULL"
            labels = [label for (label,) in connection.execute(query, [name, revision]).fetchall()]
            if gone := sorted(forgotten(labels, panel)):
                query = f"DELETE FROM main.{table} WHERE {rows} AND {column} = ANY($3)"
                connection.execute(query, [name, revision, gone])
        query = f"SELECT DISTINCT session FROM main.score_changes WHERE {ours}"
        sessions = [text for (text,) in connection.execute(query, [name, revision]).fetchall()]
        texts = [("revisions", "settings", settings), ("revisions", "files", files)]
        for table, column, text in (*texts, *(("score_changes", "session", s) for s in sessions)):
            if text and (clean := _without(text, column, panel, forgotten)) != text:
                query = f"UPDATE main.{table} SET {column} = $4 WHERE {ours} AND {column} = $3"
                connection.execute(query, [name, revision, text, clean])


def _without(text: str, column: str, panel: str | None, forgotten: Forgotten) -> str:
    """A setting may give a code that is too short to be told in free text."""
    if column == "settings":
        given = json.loads(text)
        renames = given.get("rename", {}).get("panelist", {})
        for old in [old for old, new in renames.items() if forgotten([old, new], panel)]:
            del renames[old]
        # The reason for leaving somebody out is about them too.
        for each in list(given.get("exclude", [])):
            if each.get("panelist") and forgotten([each["panelist"]], panel):
                given["exclude"].remove(each)
        text = json.dumps(given, sort_keys=True, ensure_ascii=False)
    return redacted(text, panel, forgotten)
