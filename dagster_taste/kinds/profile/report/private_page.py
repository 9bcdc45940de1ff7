"""A panelist's own page. It is built from their rows and the panel's averages, and nothing else.

Findings are left out, because their sentences name people.
"""

from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl
from altair.utils.schemapi import debug_mode

from dagster_taste.quality.private_page import (
    known_answer_section,
    qualification_answer,
    references_to_practise,
)
from dagster_taste.quality.settings import Limits
from dagster_taste.report import charts, history_charts
from dagster_taste.report.cells import in_order, number, ranged
from dagster_taste.report.page import TONES, Answer, Figure, Listing, Page, Published, Section
from dagster_taste.study import listed
from .known_answers import known_answers
from .panel_charts import ATTRIBUTE, profile_rows

# With one other panelist, the panel's mean would give their scores away.
_SMALLEST_CROWD = 3
_HEADLINES = {
    "ok": "You tell the products apart well enough.",
    "watch": "Something may be worth a look.",
    "flag": "Some practice would help.",
    "unknown": "There are too few scores to tell.",
}
_PRACTICE = {
    "reversed": "Check which end of the scale means more, using the reference samples",
    "misses": "Revisit the definition, and taste weak and strong references until they differ",
    "narrow": "Taste weak and strong references side by side, and use more of the scale",
    "noisy": "Score blind duplicates until they come out close, and rinse and rest between samples",
    "disagrees": "Go over the definition with the panel leader: you may be judging something else",
}


def private_pages(published: Published) -> Iterator[tuple[str, Page]]:
    tables, settings = published.tables, published.settings
    scores = tables["scores"].filter(pl.col("excluded").is_null())
    performance = tables["panelist_performance"]
    attributes = in_order(tables["panelist_attributes"], "attribute")
    profiles = profile_rows(scores, tables["product_means"]).rename({"product": "label"})
    relative = attributes.with_columns(
        pl.col("noise", "noise_lo", "noise_hi") / pl.col("noise").median().over("attribute")
    )
    with debug_mode(False):
        by_attribute, against_panel = _specs(settings.limits)
        over_time = history_charts.control_spec() if published.trends.height else {}
    for row in performance.to_dicts():
        who = row["panelist"]
        profile, own, past = (
            frame.filter(panelist=who).drop("panelist")
            for frame in (profiles, relative, published.trends)
        )
        figures = [
            Figure(
                "Attribute by attribute",
                "With 95% intervals. The solid line is the panel, and the dashed line the limit. "
                "Scale use below 0 is backwards.",
                by_attribute,
                {name: charts.measure(own, name, "attribute") for name in ("scale_use", "noise")},
            ),
            Figure(
                "Your scores against the panel's",
                "The dot is your mean, with a bar from your lowest to your highest repeat. The "
                "upright stroke is the panel's mean. Following its pattern matters more than "
                "matching its level.",
                against_panel,
                {"rows": profile},
                [ATTRIBUTE],
            ),
        ]
        shown = figures if performance.height >= _SMALLEST_CROWD and own.height else []
        trend = None
        if past["study_noise"].count() > 1 and performance.height >= _SMALLEST_CROWD:
            rows = history_charts.dated(past.drop("panel").drop_nulls("noise"))
            trend = history_charts.control_charts("Your studies so far", over_time, rows)
        known = [
            known_answers("Against known answers", performance.filter(panelist=who), []),
            known_answers("Known answers by attribute", own, ["attribute"]),
        ]
        qualified = qualification_answer(tables, who)
        # Those of the known answers are given above.
        told = "".join(reason for answer in qualified for reason in answer.details)
        reasons = list(filter(None, [(row["reasons"] or "").removeprefix(told).strip()]))
        overall = Answer(
            "How did you do?", _HEADLINES[row["verdict"]], TONES[row["verdict"]], reasons
        )
        references = references_to_practise(tables, who, settings.limits)
        yield (
            who,
            Page(
                f"Panelist {who}",
                [published.study, "Your own results, against the panel as a whole"],
                [
                    *qualified,
                    *[overall] * bool(reasons or not qualified),
                    *_change(past),
                    _practice(row, own, settings.limits, past, references),
                ],
                [
                    known_answer_section(tables, who, settings.limits),
                    Section("Your results", [_overall(row, settings.limits), *known, *shown]),
                    Section(
                        "Over time",
                        [
                            trend,
                            history_charts.rate_charts(history_charts.dated(past.drop("panel"))),
                        ],
                    ),
                ],
            ),
        )


def _specs(limits: Limits) -> tuple[dict[str, Any], dict[str, Any]]:
    sides = [
        charts.intervals(
            title,
            data=name,
            lines=[charts.upright(1), charts.upright(getattr(limits, name), dashed=True)],
            names=name == "scale_use",
            width=330,
        )
        for name, title in (
            ("scale_use", "Scale use (× the panel's mean)"),
            ("noise", "Noise (× the panel's median)"),
        )
    ]
    panel = (
        charts.source("rows")
        .mark_tick(color=charts.INK, thickness=2, size=16, opacity=1)
        .encode(x=alt.X("panel:Q", title="Score (score units)"), y=charts.names_axis("label"))
    )
    return (
        charts.spec(alt.hconcat(*sides).resolve_scale(y="shared")),
        charts.spec(charts.intervals("Score (score units)", lines=[panel])),
    )


def _change(past: pl.DataFrame) -> list[Answer]:
    question = "Against your own past"
    if past.height < 2:
        return []
    if alert := past["alert"][-1]:
        note = f"Your panel leader is told: “{alert}”"
        return [Answer(question, "Your scoring has changed for the worse.", "caution", [note])]
    if progress := past["progress"][-1]:
        return [Answer(question, "You have improved.", "good", [progress])]
    return [Answer(question, "No change for the worse is shown.", "good")]


def _practice(
    row: dict[str, Any],
    attributes: pl.DataFrame,
    limits: Limits,
    past: pl.DataFrame,
    references: list[str],
) -> Answer:
    """Advice on all attributes at once is only for someone whose verdict gives cause."""
    concerned = row["verdict"] in ("flag", "watch")
    overall = {
        "narrow": row["scale_use"] is not None and 0 <= row["scale_use"] < limits.scale_use,
        "noisy": (row["noise"] or 0) > limits.noise * max(row["scale_use"] or 1, 1),
        "disagrees": (row["disagreement"] or 0) > limits.disagreement,
    }
    advice = []
    for problem, text in _PRACTICE.items():
        if concerned and overall.get(problem):
            advice.append(f"{text}.")
        elif len(names := attributes.filter(problem=problem)["attribute"]):
            advice.append(f"{listed(names, 8)}: {text[0].lower()}{text[1:]}.")
    # Known answers say what went wrong. The model sees only that someone differs from the rest.
    advice = references or advice
    if advice:
        headline = "A few things, with your panel leader."
    elif concerned or past["alert"].tail(1).count():
        headline = "Go over the references with your panel leader."
    else:
        headline = "Nothing stands out in this study."
    return Answer("What to practise", headline, "plain", advice)


def _overall(row: dict[str, Any], limits: Limits) -> Listing:
    meanings = {
        "discrimination": ("How well you tell the products apart", "at least"),
        "scale_use": ("How far apart you put the products", "at least"),
        "noise": ("How much your repeats of a product scatter", "at most"),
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
    ]
    level = ["Level", "How much higher than the panel you score, in score units"]
    return Listing(
        "Over all attributes",
        "Except for level, 1 is typical of the panel. Ranges are 95% intervals."
        + " Discrimination matters most, and the others explain it."
        * (row["discrimination"] is not None),
        ["Measure", "Meaning", "You", "Aim"],
        [*rows, [*level, number(row["level"], "+.2f"), "none"]],
    )
