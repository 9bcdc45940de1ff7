"""The parts of a panelist's own page that are about known answers."""

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Headline, Section, Tables
from dagster_taste.study import listed
from dagster_taste.text.second_person import to_you
from .headlines import QUALIFICATIONS
from .report import confusion_listing, count_columns
from .settings import PassMarks
from .verdicts import habits

MOST_EXERCISES = 3
_HEADLINES = {
    "qualified": "Yes. You met the pass marks.",
    "borderline": "It is not settled yet.",
    "not qualified": "Not yet.",
}


def qualification_headline(tables: Tables, who: str) -> list[Headline]:
    return [
        Headline(
            "Are you qualified?",
            _HEADLINES[row["verdict"]],
            QUALIFICATIONS[row["verdict"]],
            [to_you(row["reasons"])] if row["reasons"] else [],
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
    advice += [
        f"Taste the reference for {name}, from strong to weak. Then have it served blind beside a "
        "control, until you get it right five times running."
        for name in weak.sort("hit_rate", "attribute")["attribute"]
    ]
    if overall.select((pl.col("false_alarm_rate") > limits.false_alarm_rate).any()).item():
        often = defects.filter(pl.col("false_alarms") > 0).sort(
            -pl.col("false_alarms"), "attribute"
        )
        advice.insert(
            0,
            "Taste the clean control before each sitting, and mark a defect only when you are "
            f"sure, above all {listed(often['attribute'].head(3))}.",
        )
    return advice[:MOST_EXERCISES]


def known_answer_section(tables: Tables, who: str, limits: PassMarks) -> Section:
    defects, sittings, mistakes = (
        tables[name].filter(panelist=who)
        for name in ("defect_counts", "sitting_counts", "confusions")
    )
    defects = in_order(defects, "attribute").sort("hit_rate", nulls_last=True, maintain_order=True)
    counts = count_columns(limits)
    blocks = [
        listing("By reference", "", defects, {"Reference": "attribute", **counts}),
        listing("By sitting", "", sittings.sort("turn"), {"Sitting": "session", **counts}),
        confusion_listing(mistakes, named=False),
    ]
    return Section("Known answers", blocks)
