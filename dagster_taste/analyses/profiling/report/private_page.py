"""A panelist's own page. It is built from their rows and the panel's averages, and nothing else.

Findings are left out, because their sentences name people.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.analyses.panelists import TONES, own_standing
from dagster_taste.analyses.qualification.private_page import (
    MOST_EXERCISES,
    known_answer_section,
    qualification_headline,
    references_to_practise,
)
from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION
from dagster_taste.report.cells import number, ranged
from dagster_taste.report.page import (
    Element,
    Headline,
    Listing,
    Page,
    Published,
    Section,
    Tables,
    Tone,
)
from dagster_taste.study import listed
from dagster_taste.tables.history import STANDING_HISTORY
from dagster_taste.text.second_person import to_you
from ..settings import Limits
from ..tables import PRACTICE, TRAINING_PRIORITIES
from .known_answers import known_answers
from .panel_charts import profile_rows
from .private_charts import MOST_ATTRIBUTES, against_panel, by_attribute, over_time, rates_over_time

# With one other panelist, the panel's mean would give their scores away.
_SMALLEST_CROWD = 3
_HEADLINES = {
    "ok": "You tell the products apart well enough.",
    "watch": "Something may be worth a look.",
    "flag": "Some practice would help.",
    "unknown": "This study cannot tell.",
}


_EXERCISES = {
    "reversed": "On {}, taste the weak and the strong reference, and check which end of the scale "
    "each belongs at.",
    "misses": "On {}, read the definition again. Then have the weak and the strong reference "
    "served blind, until you tell them apart five times running.",
    "narrow": "On {}, taste the weak and the strong reference side by side. Mark the panel's "
    "scores for them on your ballot, and place the next samples between those marks.",
    "noisy": "On {}, have one sample served blind three times among others, with a rest between. "
    "Repeat until your three scores are within a tenth of the scale.",
    "disagrees": "On {}, tell your panel leader what you attend to. Then taste the two products on "
    "which you and the panel differ most, with the definition beside you.",
}


def private_pages(published: Published) -> Iterator[tuple[str, Page]]:
    tables, limits = published.tables, published.settings.limits
    scores = tables["scores"].filter(pl.col("excluded").is_null())
    performance = tables["panelist_performance"]
    profiles = profile_rows(scores, tables["product_means"])
    relative = _worst_first(tables["panelist_attributes"])
    for row in performance.to_dicts():
        who = row["panelist"]
        profile, own, past = (
            frame.filter(panelist=who).drop("panelist")
            for frame in (profiles, relative, published.trends)
        )

        known = [
            known_answers("Against known answers", performance.filter(panelist=who), []),
            known_answers("Known answers by attribute", own.head(MOST_ATTRIBUTES), ["attribute"]),
        ]
        qualified = qualification_headline(tables, who)
        # Those of the known answers are given above.
        told = "".join(
            tables[PANELIST_QUALIFICATION.name].filter(panelist=who)["reasons"].drop_nulls()
        )
        reasons = list(filter(None, [(row["reasons"] or "").removeprefix(told).strip()]))
        overall = Headline(
            "How did you do?",
            _HEADLINES[row["verdict"]],
            TONES[row["verdict"]],
            list(map(to_you, reasons)),
        )
        answers = [
            *qualified,
            *([overall] if reasons or not qualified else []),
            *own_standing(tables, who),
            *_change(past, row["verdict"]),
            _practice(row, own, limits, past, tables),
        ]
        results: list[Element | None] = [_overall(row, limits), *known]
        scored, earlier = list[Element](), list[Element]()
        if performance.height >= _SMALLEST_CROWD:
            results += by_attribute(own, limits)
            scored, earlier = against_panel(profile, own), over_time(past)
        sections = [
            known_answer_section(tables, who, limits),
            Section("Your results", results),
            Section("Your scores against the panel's", scored),
            Section("Over time", [*earlier, rates_over_time(past)]),
        ]
        facts = [published.study, "Your own results, against the panel as a whole"]
        yield who, Page(f"Panelist {who}", facts, answers, sections)


def _worst_first(attributes: pl.DataFrame) -> pl.DataFrame:
    """With noise as a multiple of the panel's. Problems come first, and the gravest of each."""
    problem, noise = pl.col("problem"), pl.col("noise").median().over("attribute")
    gravity = (
        pl.when(problem == "noisy")
        .then(-pl.col("noise"))
        .when(problem == "disagrees")
        .then(-pl.col("disagreement"))
        .when(problem.is_not_null())
        .then("scale_use")
    )
    return attributes.with_columns(
        pl.col("noise", "noise_lo", "noise_hi", "disagreement") / noise
    ).sort(problem.cast(pl.Enum(list(PRACTICE))), gravity, "attribute", nulls_last=True)


def _change(past: pl.DataFrame, verdict: str) -> list[Headline]:
    question = "Against your own past"
    if past.height < 2:
        return []
    if alert := past["alert"][-1]:
        return [
            Headline(
                question, "Your scoring has changed for the worse.", "caution", [to_you(alert)]
            )
        ]
    # The history follows averages, which one attribute hardly moves.
    tone: Tone = "good" if verdict == "ok" else "plain"
    if progress := past["progress"][-1]:
        return [
            Headline(question, "You have improved on the known answers.", tone, [to_you(progress)])
        ]
    if verdict in ("flag", "watch"):
        return []
    return [Headline(question, "No change for the worse is shown.", tone)]


def _practice(
    row: dict[str, Any],
    attributes: pl.DataFrame,
    limits: Limits,
    past: pl.DataFrame,
    tables: Tables,
) -> Headline:
    """It starts with what the panel leader is told, and gives each exercise once."""
    who = row["panelist"]
    standing = tables[STANDING_HISTORY.name].filter(panelist=who)["verdict"]
    concerned = not {"flag", "watch"}.isdisjoint([row["verdict"], *standing])
    told = tables[TRAINING_PRIORITIES.name].filter(panelist=who).sort("rank")
    first: dict[str, str | None] = {}
    for problem, name in (
        *told.select("problem", "start_with").rows(),
        *attributes.select("problem", "attribute").rows(),
    ):
        first[problem] = first.get(problem) or name
    exercises = [
        _EXERCISES[p].format(name or "one attribute")
        for p, name in first.items()
        if p in _EXERCISES
    ]
    # Known answers say what went wrong. The model sees only that someone differs from the rest.
    advice = (references_to_practise(tables, who, limits) or exercises)[:MOST_EXERCISES]
    missed = _missed_aims(row, limits)
    if advice:
        headline = "Try this, with your panel leader."
    elif concerned or past["alert"].tail(1).count():
        headline = "Go over the references with your panel leader."
    elif missed:
        headline = "Nothing needs practice yet."
    else:
        headline = "Nothing stands out in this study."
    notes = _harmless_range(row, limits)
    if missed and not (notes or concerned):
        notes = [
            f"You miss the aim for {listed(missed)} below, but one study is too little to be "
            "sure that this matters."
        ]
    return Headline("What to practise", headline, "plain", advice, notes)


def _missed_aims(row: dict[str, Any], limits: Limits) -> list[str]:
    signs = {"discrimination": -1, "scale_use": -1, "noise": 1, "disagreement": 1}
    return [
        name.replace("_", " ")
        for name, sign in signs.items()
        if row[name] is not None and sign * (row[name] - getattr(limits, name)) > 0
    ]


def _harmless_range(row: dict[str, Any], limits: Limits) -> list[str]:
    """Why figures can miss their aims for somebody who discriminates well."""
    if row["verdict"] != "ok" or None in (row["scale_use"], row["noise"]):
        return []
    if row["scale_use"] < limits.scale_use and row["noise"] < 1:
        return ["You use a small part of the scale, but scatter little too. That does no harm."]
    if row["noise"] > limits.noise and row["scale_use"] > 1:
        return ["You use a wide part of the scale, and scatter more with it. That does no harm."]
    return []


def _overall(row: dict[str, Any], limits: Limits) -> Listing:
    meanings = {
        "discrimination": ("How well you tell the products apart", "at least"),
        "scale_use": ("How far apart you put the products", "at least"),
        "noise": ("How much your scores scatter by chance", "at most"),
        "disagreement": ("How far you depart from the panel, the same way each time", "at most"),
    }
    rows = [
        [
            name.replace("_", " ").capitalize(),
            meaning,
            ranged(row, name),
            f"{side} {getattr(limits, name):g}",
        ]
        for name, (meaning, side) in meanings.items()
        if row[name] is not None
    ]
    level = ["Level", "How much higher than the panel you score, in score units"]
    return Listing(
        "Over all attributes",
        "Except for level, 1 is typical of the panel. Brackets hold your true figure with a "
        "probability of 95%."
        + (
            ""
            if row["discrimination"] is None
            else " Discrimination matters most, and the others explain it."
        ),
        ["Measure", "Meaning", "You", "Aim"],
        [*rows, [*level, number(row["level"], "+.2f"), "none"]],
    )
