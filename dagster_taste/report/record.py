"""A study's record as a page shows it: what changed, when and why."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.headlines import clipped
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Headline, Section, Tables
from dagster_taste.study import counted
from dagster_taste.tables.revisions import DECISION_CHANGES

CAUSES = {
    "first": "it was first published",
    "files": "its files changed",
    "settings": "its settings changed",
    "software": "new software analysed the same files",
}
_MOST_SCORES = 500


def change_sentence(change: Mapping[str, Any]) -> str:
    """From a row of `decision_changes`."""
    topic, subject = change["topic"].capitalize(), change["subject"]
    what = subject if subject.casefold().startswith(topic.casefold()) else f"{topic} {subject}"
    return f"{what}: was {change['before']}, and is now {change['after'] or 'withdrawn'}."


def changed_decisions(tables: Tables) -> Iterator[Headline]:
    """Those of the latest revision that changed any."""
    if (changes := _changes(tables)).is_empty():
        return
    last = tables["revisions"].filter(revision=changes["revision"].max()).row(0, named=True)
    changes = changes.filter(revision=last["revision"])
    text = (
        f"{counted(len(changes), 'decision')} changed in revision {last['revision']}, on "
        f"{last['published_at']:%Y-%m-%d}, when {CAUSES[last['cause']]}."
    )
    lines = clipped([*map(change_sentence, changes.to_dicts())], 12, "the record")
    yield Headline(
        "Has a decision changed?", text, "caution", lines, (), "Changed", "decision_changes"
    )


def _changes(tables: Tables) -> pl.DataFrame:
    """With people under the names that the rest of the page has for them."""
    changes = tables.get(DECISION_CHANGES.name, DECISION_CHANGES.frame())
    names = dict(tables["panelist_codes"].select("code", "panelist").rows())
    on_people = pl.col("topic").is_in(["panelist", "qualification"])
    subject = pl.when(on_people).then(pl.col("subject").replace(names)).otherwise("subject")
    changes = in_order(changes.with_columns(subject=subject), "topic", "subject")
    return changes.sort("revision", descending=True, maintain_order=True)


def record_section(tables: Tables) -> Section:
    revisions = listing(
        "",
        "Each publication is a revision. The table `revisions` also has its settings.",
        tables["revisions"].sort("revision", descending=True),
        {
            "Revision": "revision",
            "Published (UTC)": ("published_at", "%Y-%m-%d %H:%M"),
            "By": "published_by",
            "Why": ("cause", lambda cause: CAUSES[cause].capitalize()),
            "Version": "taste_version",
            "Checksum": ("checksum", ".12"),
        },
    )
    changes = listing(
        "Decisions that changed",
        "",
        _changes(tables),
        {
            "Revision": "revision",
            "Topic": "topic",
            "Of": "subject",
            "Before": "before",
            "After": ("after", lambda verdict: verdict or "withdrawn"),
        },
    )
    corrected = tables["score_changes"].sort("revision", descending=True, maintain_order=True)
    scores = listing(
        f"Scores that changed ({len(corrected)})",
        f"A dash is no score. At most {_MOST_SCORES} are shown; `score_changes` has all.",
        corrected.head(_MOST_SCORES),
        {
            "Revision": "revision",
            "Panelist": "panelist",
            "Session": "session",
            "Product": "product",
            "Attribute": "attribute",
            "Before": ("before", "g"),
            "After": ("after", "g"),
            "Answer before": "answer_before",
            "Answer after": "answer_after",
        },
        folded=True,
    )
    return Section("Record", [revisions, changes, scores], ["Changed"])
