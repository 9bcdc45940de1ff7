"""Whether somebody is qualified, by their recent known answers together."""

import datetime
from collections.abc import Sequence
from typing import Any

import polars as pl

from dagster_taste.analyses.qualification.settings import FEWEST_ANSWERS, VALID_DAYS, PassMarks
from dagster_taste.analyses.qualification.tables import DEFECT_COUNTS
from dagster_taste.analyses.qualification.verdicts import failures_of, weakest
from dagster_taste.study import counted, listed

RECENT_ROUNDS = 20
# A study counts half once so many answers have come after it.
_HALF_LIFE = 24
# The rates are looked at week after week, so one bad run must not be enough to fail anybody.
_SURE = 0.97
_COUNTS = ("spikes", "hits", "controls", "false_alarms", "unanswered")

Row = dict[str, Any]


def pooled_qualification(rounds: Sequence[Row], defects: Sequence[Row], limits: PassMarks) -> Row:
    """From one person's rows of `panelist_qualification` and `defect_counts`, oldest first.

    Those of `defects` say whether most people were served it in that study, as `usual`.
    """
    if not rounds:
        return {}
    last = rounds[-1]
    valid = datetime.timedelta(last["valid_days"] or VALID_DAYS)
    rounds = [row for row in rounds if row["date"] + valid >= last["date"]]
    # Whoever passes a whole round has mended what went before it.
    passed = [n for n, row in enumerate(rounds) if row["verdict"] == "qualified"]
    failed = [
        n for n, row in enumerate(rounds[: max(passed, default=0)]) if failures_of(row, limits)
    ]
    rounds = rounds[max(failed, default=-1) + 1 :]
    verdict, reasons = last["verdict"], last["reasons"]
    if len(rounds) > 1 and verdict != "qualified":
        own = [row for row in defects if row["turn"] >= rounds[0]["turn"]]
        verdict, reasons = _together(rounds, own, limits)
    until = _last_shown(rounds, limits) + valid if verdict == "qualified" else None
    return {"qualification": verdict, "qualified_until": until, "reasons": reasons}


def _last_shown(rounds: Sequence[Row], limits: PassMarks) -> datetime.date:
    """The latest day from which the answers pass by themselves. A stray one renews nothing."""
    hits = asked = 0
    for row in reversed(rounds):
        hits, asked = hits + row["hits"], asked + row["spikes"] + (row["unanswered"] or 0)
        if asked >= FEWEST_ANSWERS and hits >= limits.hit_rate * asked:
            break
    return row["date"]


def _together(
    rounds: Sequence[Row], defects: Sequence[Row], limits: PassMarks
) -> tuple[str, str | None]:
    weighted, plain, later = dict.fromkeys(_COUNTS, 0.0), dict.fromkeys(_COUNTS, 0), 0
    for row in reversed(rounds):
        for name in _COUNTS:
            plain[name] += row[name] or 0
            weighted[name] += (row[name] or 0) * 0.5 ** (later / _HALF_LIFE)
        later += row["spikes"] + row["controls"]
    rates = {
        "hit_rate": weighted["hits"] / (weighted["spikes"] or 1),
        "false_alarm_rate": weighted["false_alarms"] / (weighted["controls"] or 1),
    }
    failures, counts = failures_of(weighted | rates, limits), _by_defect(defects)
    over = f"Over {counted(len(rounds), 'study', 'studies')}, with the latest counting most,"
    reasons = []
    if "hits" in failures:
        reasons += [
            f"{over} got {rates['hit_rate']:.0%} of the known answers right; the pass mark is "
            f"{limits.hit_rate:.0%}. {weakest(counts, limits)}".strip()
        ]
    if "false_alarms" in failures:
        reasons += [
            f"{over} found a defect in {rates['false_alarm_rate']:.0%} of the clean controls; the "
            f"limit is {limits.false_alarm_rate:.0%}."
        ]
    # A whole round that was failed stands until later answers make it doubtful.
    failed_a_round = any(row["verdict"] == "not qualified" for row in rounds)
    if max(failures.values(), default=0) >= (limits.flag_probability if failed_a_round else _SURE):
        return "not qualified", " ".join(reasons)
    if rounds[-1]["verdict"] == "not qualified":
        reasons.append(f"In the latest study: {rounds[-1]['reasons']}")
    if not reasons:
        reasons = _gaps(plain, max(row["controls_needed"] or 0 for row in rounds), counts, limits)
    return "borderline" if reasons else "qualified", " ".join(reasons) or None


def _by_defect(defects: Sequence[Row]) -> pl.DataFrame:
    rows = DEFECT_COUNTS.frame(defects).with_columns(
        usual=pl.Series([r["usual"] for r in defects], dtype=pl.Boolean)
    )
    counts = rows.group_by("attribute").agg(
        pl.sum("spikes", "hits", "too_low", "too_high"), pl.any("usual")
    )
    rate = (pl.col("hits") / pl.col("spikes")).fill_nan(None)
    return counts.with_columns(hit_rate=rate).sort("attribute")


def _gaps(
    totals: dict[str, int], controls: int, defects: pl.DataFrame, limits: PassMarks
) -> list[str]:
    """What good rates do not show."""
    never = defects.filter(pl.col("spikes") > 1, hits=0)["attribute"]
    untasted = defects.filter("usual", spikes=0)["attribute"]
    answered = totals["spikes"] + totals["unanswered"]
    gaps = {
        f"Has given {totals['spikes']} of the {FEWEST_ANSWERS} known answers that it takes.": (
            totals["spikes"] < FEWEST_ANSWERS
        ),
        f"Has scored {totals['controls']} of the {controls} clean controls that it takes.": (
            totals["controls"] < controls and limits.false_alarm_rate < 1
        ),
        f"Gave no answer {counted(totals['unanswered'], 'time')}, which could have been misses.": (
            totals["unanswered"] and totals["hits"] < limits.hit_rate * answered
        ),
        f"Never got {listed(never, 10)} right.": len(never),
        f"Has yet to be tested on {listed(untasted, 10)}.": len(untasted),
    }
    return [sentence for sentence, holds in gaps.items() if holds]
