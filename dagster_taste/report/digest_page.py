"""The nightly digest: what needs somebody's attention."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dagster_taste.report.html import render
from dagster_taste.report.page import Cell, Headline, Listing, Page, Section


@dataclass(frozen=True)
class Topic:
    """Each row starts with a study. A topic that is `once` tells each row in one digest only.

    A row is known again by its first two cells, so that a refit does not repeat it.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    once: bool = False


def headline(topics: Sequence[Topic]) -> str:
    counts = [f"{topic.title}: {len(topic.rows)}." for topic in topics if topic.rows]
    return " ".join(counts) or "Nothing new needs attention."


def digest_page(topics: Sequence[Topic], links: Mapping[str, str], at: datetime.datetime) -> str:
    sections = []
    for topic in topics:
        rows: list[list[str | Cell]] = [
            [Cell(study, link=links.get(study)), *rest] for study, *rest in topic.rows
        ]
        sections.append(Section(topic.title, [Listing("", "", topic.header, rows)]))
    quiet = not any(topic.rows for topic in topics)
    answer = Headline("What needs attention?", headline(topics), "good" if quiet else "caution")
    upward = [Cell("All studies", link="../index.html")] if links else []
    return render(Page("Digest", [f"{at:%Y-%m-%d %H:%M} UTC"], [answer], sections, upward=upward))
