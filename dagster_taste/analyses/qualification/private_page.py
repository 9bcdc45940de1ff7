"""The parts of a panelist's own page that are about known answers."""

import polars as pl

from dagster_taste.analyses.settings import PassMarks
from dagster_taste.report.cells import in_order
from dagster_taste.report.page import Headline, Listing, Section, Tables
from dagster_taste.study import listed
from .headlines import QUALIFICATIONS
from .report import confusion_listing, count_cells
from .verdicts import habits

_HEADLINES = {
    "qualified": "Yes. You met the pass marks.",
    "borderline": "It is not settled yet.",
    "not qualified": "Not yet.",
}


def qualification_answer(tables: Tables, who: str) -> list[Headline]:
    return [
        Headline(
            "Are you qualified?",
            _HEADLINES[row["verdict"]],
            QUALIFICATIONS[row["verdict"]],
            [row["reasons"]] * bool(row["reasons"]),
        )
        for row in tables["panelist_qualification"].filter(panelist=who).to_dicts()
    ]


def references_to_practise(tables: Tables, who: str, limits: PassMarks) -> list[str]:
    """The worst first."""
    if tables["panelist_qualification"].is_empty():
        return []
    defects, mistakes, overall = (
        tables[name].filter(panelist=who)
        for name in ("defect_counts", "confusions", "panelist_qualification")
    )
    mixed = habits(mistakes, defects).select("spiked", "named", "n").rows()
    advice = [
        f"Taste the {spiked} and {named} references side by side: you took the first for the "
        f"second {times} times."
        for spiked, named, times in mixed
    ]
    weak = defects.filter(
        pl.col("hit_rate") < limits.hit_rate, ~pl.col("attribute").is_in([row[0] for row in mixed])
    )
    if names := weak.sort("hit_rate", "attribute")["attribute"].to_list():
        advice.append(f"Taste the reference for {listed(names, len(names))}, from strong to weak.")
    if overall.select((pl.col("false_alarm_rate") > limits.false_alarm_rate).any()).item():
        often = defects.filter(pl.col("false_alarms") > 0).sort(
            -pl.col("false_alarms"), "attribute"
        )
        advice.append(
            "Taste the clean control before each sitting, and mark a defect only when you are "
            f"sure, above all {listed(often['attribute'].head(3))}."
        )
    return advice


def known_answer_section(tables: Tables, who: str, limits: PassMarks) -> Section:
    if tables["panelist_qualification"].is_empty():
        return Section("Known answers", [])

    def counts(title: str, head: str, rows: pl.DataFrame, column: str) -> Listing:
        cells = [[row[column] or "–", *count_cells(row, limits)] for row in rows.to_dicts()]
        return Listing(title, "", [head, "Hits", "False alarms"], cells)

    defects = in_order(tables["defect_counts"].filter(panelist=who), "attribute")
    sittings = tables["sitting_counts"].filter(panelist=who).sort("turn")
    return Section(
        "Known answers",
        [
            counts(
                "By reference",
                "Reference",
                defects.sort("hit_rate", nulls_last=True, maintain_order=True),
                "attribute",
            ),
            counts("By sitting", "Sitting", sittings, "session"),
            confusion_listing(tables["confusions"].filter(panelist=who), named=False),
        ],
    )
