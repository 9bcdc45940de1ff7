"""The sections of an identification test's report, and each person's own page."""

from collections.abc import Iterator
from typing import Any

from dagster_taste.analyses.panelists import own_standing
from dagster_taste.analyses.qualification import Qualification
from dagster_taste.analyses.qualification.private_page import (
    known_answer_section,
    qualification_headline,
    references_to_practise,
)
from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION
from dagster_taste.report.cells import in_order
from dagster_taste.report.file_names import file_names
from dagster_taste.report.page import Cell, Headline, Listing, Page, Published, Report, Section

_METHOD = (
    "An answer is right when it names the sample, in any letter case. No answer is a miss. Naming "
    "anything in a control is a false alarm. Someone is not qualified when they miss a pass mark "
    "with a probability of at least {limits.flag_probability:.0%}, by a beta posterior."
)


def report(published: Published[Any], method: str = _METHOD) -> Report:
    tables, limits = published.tables, published.settings.limits
    people = in_order(tables[PANELIST_QUALIFICATION.name], "panelist")["panelist"]
    paths = {who: f"panelists/{name}.html" for who, name in file_names(people).items()}
    links = Listing(
        "",
        "Each names nobody else.",
        ["Panelist"],
        [[Cell(who, link=paths[who])] for who in people],
    )
    sections = [*Qualification().report(published).sections, Section("Private pages", [links])]
    return Report(sections, method.format(limits=limits), _private_pages(published, paths), paths)


def _private_pages(published: Published, paths: dict[str, str]) -> Iterator[tuple[str, Page]]:
    tables, limits = published.tables, published.settings.limits
    for who, path in paths.items():
        advice = references_to_practise(tables, who, limits)
        headline = "Try this, with your panel leader." if advice else "Nothing stands out."
        answers = [
            *qualification_headline(tables, who),
            *own_standing(tables, who),
            Headline("What to practise", headline, "plain", advice),
        ]
        facts = [published.study, "Your own results"]
        yield (
            path,
            Page(f"Panelist {who}", facts, answers, [known_answer_section(tables, who, limits)]),
        )
