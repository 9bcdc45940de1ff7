"""The record: tables that are only ever added to. They call people by their codes in the files."""

from dagster_taste.tables.declaration import Column, Table, View, number, text, whole

_REVISION = whole("revision", "The study's revision: 1, 2 and so on.")
_SUBJECT = (
    text("topic", "lot, panelist, qualification or shelf life."),
    text("subject", "The lot or product, or the panelist's code in the files."),
)

REVISIONS = Table(
    "revisions",
    "One row per publication of a study: when, by whom, why and from what.",
    ("revision",),
    _REVISION,
    Column("published_at", "TIMESTAMP", "When, in UTC."),
    text("published_by", "TASTE_USER, or else the account that ran it."),
    text("cause", "What had changed: first, files, settings or software."),
    text("taste_version", "The version of dagster-taste."),
    text("checksum", "A SHA-256 checksum of the session files, or of a part's own rows."),
    text("settings", "What study.toml and lab.toml gave it, as JSON."),
    text("source", "The entry of the inbox that it came from."),
    text("files", "The files that its rows came from, as JSON."),
    detail=True,
    append_only=True,
)

DECISIONS = Table(
    "decisions",
    "One row per revision and verdict on a lot, a person or a shelf life.",
    ("revision", "topic", "subject"),
    _REVISION,
    *_SUBJECT,
    text("verdict", "As it was published in that revision."),
    text("reasons", "Its grounds, likewise."),
    detail=True,
    append_only=True,
)

SCORE_CHANGES = Table(
    "score_changes",
    "One row per score or answer that a revision corrected, added or removed.",
    (),
    _REVISION,
    text("panelist", "The panelist's code in the files."),
    text("session", "The sitting."),
    text("replicate", "Which repeat of the product it is."),
    number("time", "The sample's age."),
    text("product", "The product. In a trial, the one served first."),
    text("attribute", "The attribute."),
    number("before", "The earlier score, or a trial's count; NULL if there was none."),
    number("after", "The new one; NULL if it was removed."),
    text("product_b", "In a trial, the product served second."),
    text("batch", "In a trial, the batch."),
    text("answer_before", "In a trial, the earlier answer."),
    text("answer_after", "In a trial, the new answer."),
    detail=True,
    append_only=True,
)

DECISION_CHANGES = View(
    "decision_changes",
    "One row per verdict that a revision changed or withdrew.",
    """
    SELECT r.study, r.revision, earlier.topic, earlier.subject,
        earlier.verdict AS "before", later.verdict AS "after"
    FROM revisions r
    JOIN decisions earlier ON (earlier.study, earlier.revision) = (r.study, r.revision - 1)
    LEFT JOIN decisions later ON (later.study, later.revision, later.topic, later.subject)
        = (r.study, r.revision, earlier.topic, earlier.subject)
    WHERE earlier.verdict IS DISTINCT FROM later.verdict
    """,
    _REVISION,
    *_SUBJECT,
    text("before", "The verdict in the revision before."),
    text("after", "The verdict in this one; NULL if it has none on that subject."),
)

RECORD = (REVISIONS, DECISIONS, SCORE_CHANGES)
