"""The roster as a panel's page shows it: who may taste, and what to do about the others."""

import datetime
from typing import Any

import polars as pl

from dagster_taste.analyses.panelists import TONES
from dagster_taste.analyses.qualification.headlines import QUALIFICATIONS
from dagster_taste.report.cells import by_gravity
from dagster_taste.report.headlines import clipped
from dagster_taste.report.listings import Columns, interval, listing, toned
from dagster_taste.report.page import About, Headline, Listing, Tone
from dagster_taste.study import counted, listed

# Somebody who has not tasted for so long, while the panel has, is taken to have left.
_GONE = datetime.timedelta(180)
_SOON = datetime.timedelta(30)
_QUALIFICATIONS: dict[str, Tone] = {**QUALIFICATIONS, "lapsed": "bad"}


def roster(rows: pl.DataFrame) -> tuple[Headline, list[Listing]]:
    """From a panel's rows of `panelist_standing`."""
    latest = max(rows["last_tasted"], default=datetime.date.min)
    people: list[dict[str, Any]] = [
        row | {"action": _action(row)}
        for row in by_gravity(rows, "panelist", "verdict", TONES).to_dicts()
    ]
    present = [row for row in people if row["last_tasted"] + _GONE >= latest]
    tested = any(row["qualification"] for row in present)
    flagged = [row for row in present if row["verdict"] == "flag"]
    qualified = [row["panelist"] for row in present if row["qualification"] == "qualified"]
    panel = counted(len(present), "panelist")
    text = (
        f"{len(qualified)} of {panel} {'is' if len(qualified) == 1 else 'are'} qualified."
        if tested
        else ""
    )
    if flagged:
        text += f" {len(flagged)}{'' if tested else f' of {panel}'} should be retrained."
    elif any(row["verdict"] != "unknown" for row in present):
        text += f" None of {panel} is shown to need retraining." if not tested else ""
    lines = [
        About.of(row["panelist"], f"{row['action']}. {row['reasons'] or ''}".strip())
        for row in present
        if row["action"]
    ]
    notes = []
    if untested := [row["panelist"] for row in present if not row["qualification"]]:
        notes.append(
            f"Not yet tested on known answers: {listed(untested, 12)}."
            if tested
            else "Nobody has been tested on known answers, so nobody counts as qualified."
        )
    headline = Headline(
        "Who may taste?",
        text.strip() or "Too early to tell.",
        "bad" if flagged else "caution" if lines or untested else "good",
        clipped(lines, 12),
        notes,
        "Roster",
    )
    columns: Columns = {
        "Panelist": "panelist",
        "Standing": toned("verdict", TONES),
        "Qualification": toned("qualification", _QUALIFICATIONS),
        "Until": "qualified_until",
        "Discrimination": interval("discrimination"),
        "Misses": "misses",
        "Studies": "studies",
        "Last tasted": "last_tasted",
        "To do": "action",
    }
    caption = (
        "Each person's recent studies together. Discrimination is how well they tell products "
        "apart, where 1 is typical, with its 95% interval."
    )
    gone = [row for row in people if row not in present]
    return headline, [
        listing("", caption, present, columns),
        listing("Not seen for half a year", "", gone, columns, folded=True),
    ]


def _action(row: dict[str, Any]) -> str | None:
    if row["qualification"] == "not qualified":
        return "Retrain, and keep off decisions until requalified"
    if row["verdict"] == "flag":
        return "Retrain"
    if row["qualification"] in ("lapsed", "borderline"):
        return "Test on known answers"
    if row["qualified_until"] and row["qualified_until"] - _SOON <= datetime.date.today():
        return f"Requalify by {row['qualified_until']}"
    if row["misses"]:
        return "Go over the references"
    return "Watch" if row["verdict"] == "watch" else None
