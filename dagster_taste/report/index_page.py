"""The list of a lab's studies."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from dagster_taste.report.html import render
from dagster_taste.report.listings import Columns, listing
from dagster_taste.report.page import Cell, Headline, Listing, Page, Section
from dagster_taste.study import counted


def index_page(
    studies: Sequence[Mapping[str, Any]],
    counts: Mapping[str, Mapping[str, tuple[int, int]]],
    overviews: Sequence[tuple[Headline, Listing]],
    links: Mapping[str, str],
    panels: Mapping[str, str],
    digest: str | None,
) -> str:
    """`studies` are the rows of `warehouse.query.overview`; `links` has those with a report.

    `panels` and `digest` link to the panels' pages and the latest digest.
    """

    def count(heading: str, row: Mapping[str, Any]) -> Cell:
        bad, total = counts[heading].get(row["study"], (0, 0))
        return Cell(_share(row, bad, total), "bad" if bad else "plain")

    columns: Columns = {
        "Study": lambda row: Cell(row["study"], link=links.get(row["study"])),
        "Status": _status,
        "Kind": "kind",
        "Panel": lambda row: Cell(row["panel"] or "", link=panels.get(row["panel"])),
        "Tasted": "date",
        **{heading: partial(count, heading) for heading in counts},
        "Comparisons that differ": lambda row: _share(row, row["different"], row["comparisons"]),
        "Published (UTC)": ("published_at", "%Y-%m-%d %H:%M"),
    }
    unpublished = sum(row["status"] != "published" for row in studies)
    facts = [
        counted(len(studies), "study", "studies"),
        f"{unpublished or 'none'} blocked or failed",
    ]
    others: list[list[str | Cell]] = [
        [Cell(f"Panel {panel}", link=link), "Alerts, control charts and attendance"]
        for panel, link in panels.items()
    ]
    if digest:
        others.append([Cell("The latest digest", link=digest), "What is new and needs attention"])
    listings = [
        *(table for _, table in overviews),
        Listing("", "", ["Over time", "Shows"], others),
        listing(
            "Every study" if others or overviews else "",
            "",
            studies,
            columns,
            searched=len(studies) > 1,
        ),
    ]
    headlines = [headline for headline, _ in overviews]
    return render(Page("Studies", facts, headlines, [Section("", listings, ["Lots"])]))


def _status(row: Mapping[str, Any]) -> Cell:
    if row["status"] == "published":
        return Cell("published", "good")
    return Cell(row["status"] + (", with stale results" if row["stale"] else ""), "bad")


def _share(row: Mapping[str, Any], some: int, total: int | None) -> str:
    return f"{some} of {total}" if total and row["status"] == "published" else ""
