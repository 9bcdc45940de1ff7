"""A panelist's own page. It is built from their rows and the panel's averages, and nothing else.

Findings are left out, because their sentences name people.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.analyses.panelists import TONES, own_standing
from dagster_taste.analyses.qualification.private_page import (
    known_answer_section,
    qualification_headline,
    references_to_practise,
)
from dagster_taste.report.cells import number, ranged
from dagster_taste.report.page import Element, Headline, Listing, Page, Published, Section, Tone
from dagster_taste.study import listed
from ..settings import Limits
from ..tables import PRACTICE
from ..verdicts import causes, is_poor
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
        told = "".join(reason for answer in qualified for reason in answer.details)
        reasons = list(filter(None, [(row["reasons"] or "").removeprefix(told).strip()]))
        overall = Headline(
            "How did you do?", _HEADLINES[row["verdict"]], TONES[row["verdict"]], reasons
        )
        answers = [
            *qualified,
            *([overall] if reasons or not qualified else []),
            *own_standing(tables, who),
            *_change(past, row["verdict"]),
            _practice(row, own, limits, past, references_to_practise(tables, who, limits)),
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
        note = f"Your panel leader is told: “{alert}”"
        return [Headline(question, "Your scoring has changed for the worse.", "caution", [note])]
    # The history follows averages, which one attribute hardly moves.
    tone: Tone = "good" if verdict == "ok" else "plain"
    if progress := past["progress"][-1]:
        return [Headline(question, "You have improved on the known answers.", tone, [progress])]
    if verdict in ("flag", "watch"):
        return []
    return [Headline(question, "No change for the worse is shown.", tone)]


def _practice(
    row: dict[str, Any],
    attributes: pl.DataFrame,
    limits: Limits,
    past: pl.DataFrame,
    references: list[str],
) -> Headline:
    """Advice on all attributes at once is only for someone whose verdict gives cause."""
    concerned = row["verdict"] in ("flag", "watch")
    overall = causes(row, attributes.to_dicts(), limits) if is_poor(row, limits) else []
    advice, having = [], attributes.select("problem", "attribute").rows_by_key("problem")
    for problem, text in PRACTICE.items():
        names = listed([name for (name,) in having.get(problem, [])], MOST_ATTRIBUTES)
        if problem in overall:
            advice.append(f"{text}. Start with {names}." if names else f"{text}.")
        elif names:
            advice.append(f"{names}: {text[0].lower()}{text[1:]}.")
    # Known answers say what went wrong. The model sees only that someone differs from the rest.
    advice = references or advice
    if advice:
        headline = "A few things, with your panel leader."
    elif concerned or past["alert"].tail(1).count():
        headline = "Go over the references with your panel leader."
    else:
        headline = "Nothing stands out in this study."
    return Headline("What to practise", headline, "plain", advice, _harmless_range(row, limits))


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
