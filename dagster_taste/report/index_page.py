"""The list of a lab's studies."""

from collections.abc import Mapping, Sequence
from typing import Any

from dagster_taste.report.html import render
from dagster_taste.report.page import Cell, Listing, Page, Section
from dagster_taste.study import counted


def index_page(
    studies: Sequence[Mapping[str, Any]],
    links: Mapping[str, str],
    panels: Mapping[str, str],
    digest: str | None,
) -> str:
    """`studies` are the rows of `warehouse.query.overview`; `links` has those with a report.

    `panels` and `digest` link to the panels' pages and the latest digest.
    """
    rows: list[list[str | Cell]] = [
        [
            Cell(row["study"], link=links.get(row["study"])),
            _status(row),
            row["kind"] or "",
            Cell(row["panel"] or "", link=panels.get(row["panel"])),
            str(row["date"] or ""),
            *_results(row),
            f"{row['published_at']:%Y-%m-%d %H:%M}" if row["published_at"] else "",
        ]
        for row in studies
    ]
    header = ["Study", "Status", "Kind", "Panel", "Tasted", "Panelists flagged"]
    header += ["Comparisons that differ", "Lots rejected", "Published (UTC)"]
    unpublished = sum(row["status"] != "published" for row in studies)
    facts = [counted(len(rows), "study", "studies"), f"{unpublished or 'none'} blocked or failed"]
    others: list[list[str | Cell]] = [
        [Cell(f"Panel {panel}", link=link), "Alerts, control charts and attendance"]
        for panel, link in panels.items()
    ]
    if digest:
        others.append([Cell("The latest digest", link=digest), "What is new and needs attention"])
    listings = [
        Listing("", "", ["Over time", "Shows"], others),
        Listing("Every study" if others else "", "", header, rows, searched=len(rows) > 1),
    ]
    return render(Page("Studies", facts, sections=[Section("", listings)]))


def _status(row: Mapping[str, Any]) -> Cell:
    if row["status"] == "published":
        return Cell("published", "good")
    return Cell(row["status"] + (", with stale results" if row["stale"] else ""), "bad")


def _results(row: Mapping[str, Any]) -> list[Cell]:
    if row["status"] != "published":
        return [Cell("")] * 3
    flagged = f"{row['flagged']} of {row['panelists']}" if row["panelists"] else ""
    different = f"{row['different']} of {row['comparisons']}" if row["comparisons"] else ""
    rejected = f"{row['rejected']} of {row['lots']}" if row["lots"] else ""
    return [
        Cell(flagged, "bad" if row["flagged"] else "plain"),
        Cell(different),
        Cell(rejected, "bad" if row["rejected"] else "plain"),
    ]
