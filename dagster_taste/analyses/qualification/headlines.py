"""What a study with known answers opens with: who is qualified."""

from collections.abc import Iterator

import polars as pl

from dagster_taste.analyses.contract import Verdicts
from dagster_taste.report.cells import by_gravity, session_name
from dagster_taste.report.page import About, Headline, Tables, Tone
from dagster_taste.study import counted
from .settings import FEWEST_ANSWERS
from .tables import PANELIST_QUALIFICATION

QUALIFICATIONS: dict[str, Tone] = {
    "not qualified": "bad",
    "borderline": "caution",
    "qualified": "good",
}


QUALIFICATION = Verdicts(
    "qualification",
    PANELIST_QUALIFICATION,
    subject="panelist",
    verdict="verdict",
    tones=QUALIFICATIONS,
    digest=("New flags", "Panelist"),
)


def headlines(tables: Tables) -> Iterator[Headline]:
    people = by_gravity(tables["panelist_qualification"], "panelist", "verdict", QUALIFICATIONS)
    passed = people.filter(verdict="qualified").height
    headline = (
        f"{passed} of {counted(len(people), 'panelist')} {'is' if passed == 1 else 'are'} "
        "qualified."
    )
    if not passed and people["spikes"].lt(FEWEST_ANSWERS).all():
        headline = "This study has too few known answers to qualify anybody by itself."
        yield Headline(
            "Who is qualified?", headline, topic="Qualification", table=PANELIST_QUALIFICATION.name
        )
        return
    # The panel's headline gives the reasons, unless the fit has failed.
    failed = tables["studies"]["status"][0] != "published"
    groups = {
        verdict.capitalize(): [
            About.of(who, why if failed else None)
            for who, why in people.filter(verdict=verdict).select("panelist", "reasons").rows()
        ]
        for verdict in ("not qualified", "borderline")
    }
    sittings = sitting_rates(tables["sitting_counts"]).drop_nulls("hit_rate")
    notes = []
    if len(rates := sittings["hit_rate"]) > 1:
        first, last = (session_name(sittings["session"][end] or "") for end in (0, -1))
        notes = [f"The panel got {rates[0]:.0%} right in {first}, and {rates[-1]:.0%} in {last}."]
    tone = QUALIFICATIONS[people["verdict"][0]]
    yield Headline(
        "Who is qualified?",
        headline,
        tone,
        (),
        notes,
        "Qualification",
        "panelist_qualification",
        groups,
    )


def sitting_rates(counts: pl.DataFrame) -> pl.DataFrame:
    """The whole panel's rates, from `sitting_counts`."""
    return (
        counts.group_by("turn", "session")
        .agg(
            hit_rate=(pl.sum("hits") / pl.sum("spikes")).fill_nan(None),
            false_alarm_rate=(pl.sum("false_alarms") / pl.sum("controls")).fill_nan(None),
        )
        .sort("turn")
    )
