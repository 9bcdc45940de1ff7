"""Who is qualified: hits and false alarms, counted apart, and what was mistaken for what."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.reading.sessions import in_time_order
from dagster_taste.stats.rates import p_under
from dagster_taste.study import Results, Study, counted, listed
from dagster_taste.tables.scored import PANELIST_PERFORMANCE, TARGETS
from .answer_key import answer_key, marked_answers
from .drift import drift_findings, drifted_targets
from .settings import FEWEST_ANSWERS, KnownAnswerSettings, PassMarks, QualificationSettings
from .tables import (
    CONFUSIONS,
    DEFECT_COUNTS,
    PANELIST_QUALIFICATION,
    SITTING_COUNTS,
)

_SPIKED, _MARKED = pl.col("spiked"), pl.col("marked")
_VERDICTS = {"qualified": "ok", "borderline": "watch", "not qualified": "flag"}
_FEWEST_CONTROLS = 3


def analyse(study: Study[KnownAnswerSettings]) -> Results:
    scores, settings = study.included, study.settings
    key = answer_key(scores, settings)
    tables = {TARGETS.name: key} if len(key) else {}
    drifted = drifted_targets(scores, key, settings)
    key = key.join(drifted, on=["product", "attribute"], how="anti", maintain_order="left")
    if key["attribute"].count():
        tables |= qualification_tables(
            marked_answers(scores, key, settings),
            settings,
            "reference" if "target" in key["role"] else "spike",
            needs_controls="spike" in key["role"],
        )
    return Results(tables, drift_findings(drifted))


def qualification_tables(
    answers: pl.DataFrame, settings: QualificationSettings, noun: str, needs_controls: bool
) -> dict[str, pl.DataFrame]:
    """`answers` has a row for each serving and attribute that has a known answer.

    Its columns are panelist, session, serving, attribute, `spiked` (there was something to find),
    `is_spike` (that was a taste or a defect, not a target), `marked` (a hit or, if not spiked, a
    false alarm; null for no answer), `mistaken`, `named` (what for), and `order`, its place in the
    files. `needs_controls` says that marking everything would score a hit every time.
    """
    limits = settings.limits
    sessions = answers.sort("order")["session"].fill_null("").unique(maintain_order=True)
    turns = pl.DataFrame({"session": in_time_order(sessions.to_list())}, {"session": pl.String})
    turns = turns.with_columns(pl.col("session").replace("", None)).with_row_index("turn", 1)
    defects = DEFECT_COUNTS.frame(_counts(answers, "attribute"))
    confusions = (
        answers.filter("mistaken")
        .group_by("panelist", "named", spiked="attribute")
        .agg(n=pl.len())
        .sort("panelist", -pl.col("n").cast(int), "spiked", "named")
    )
    totals, people = _counts(answers), []
    least_controls = (
        _FEWEST_CONTROLS if needs_controls else min(_FEWEST_CONTROLS, _usual(totals["controls"]))
    )
    # Somebody who skipped most of the round may have skipped what they could not find.
    least = max(FEWEST_ANSWERS, math.ceil(_usual(totals["spikes"]) / 2)), least_controls
    served = _usual_servings(answers, len(totals))
    for row in totals.to_dicts():
        own, mistakes = (each.filter(panelist=row["panelist"]) for each in (defects, confusions))
        failures = failures_of(row, limits)
        reasons = [*_reasons(row, own, mistakes, limits, noun)]
        if max(failures.values(), default=0) >= limits.flag_probability:
            verdict = "not qualified"
        else:
            reasons += _gaps_in_evidence(row, own, served, least, limits, noun)
            verdict = "borderline" if reasons else "qualified"
        row |= {"controls_needed": least_controls, "valid_days": settings.valid_days}
        people.append(row | {"verdict": verdict, "reasons": " ".join(reasons) or None})
    return (
        PANELIST_QUALIFICATION.named(people)
        | DEFECT_COUNTS.named(defects)
        | SITTING_COUNTS.named(
            _counts(answers, "session")
            .join(turns, on="session", nulls_equal=True)
            .sort("panelist", "turn")
        )
        | CONFUSIONS.named(confusions)
    )


def with_qualification(
    performance: pl.DataFrame, qualification: pl.DataFrame, limits: PassMarks, training: bool = True
) -> pl.DataFrame:
    """`panelist_performance` with the graver of its verdict and that of the known answers.

    In `training`, where most samples are spiked, a failure says why better than the model can.
    Elsewhere, nobody is watched because the study had too few known answers to qualify anybody.
    """
    if not training and "qualified" not in qualification["verdict"]:
        qualification = qualification.filter(
            pl.Series(bool(failures_of(row, limits)) for row in qualification.to_dicts())
        )
    rank = {"unknown": 0, "ok": 1, "watch": 2, "flag": 3}
    known = qualification.select(
        "panelist", known=pl.col("verdict").replace(_VERDICTS), why="reasons"
    )
    verdict = pl.col("verdict").fill_null("unknown")
    graver = pl.col("known").replace_strict(rank, default=None) > verdict.replace_strict(rank)
    replaced = (verdict == "unknown") | ((pl.col("known") == "flag") & training)
    own = pl.when(~replaced | pl.col("known").is_null()).then("reasons")
    joined = performance.join(known, on="panelist", how="left", maintain_order="left")
    return PANELIST_PERFORMANCE.frame(
        joined.with_columns(
            verdict=pl.when(graver).then("known").otherwise(verdict),
            reasons=pl.concat_str("why", own, separator=" ", ignore_nulls=True).replace("", None),
        )
    )


def habits(confusions: pl.DataFrame, defects: pl.DataFrame) -> pl.DataFrame:
    """One person's mistakes that chance does not explain: made thrice, or twice and mostly."""
    served = defects.select("spikes", spiked=pl.col("attribute").cast(pl.String))
    times = pl.col("n")
    return confusions.join(served, on="spiked", maintain_order="left").filter(
        pl.col("named").is_not_null(), (times > 2) | ((times == 2) & (pl.col("spikes") < 4))
    )


def _counts(answers: pl.DataFrame, *by: str) -> pl.DataFrame:
    serving, answered = pl.col("serving"), _MARKED.is_not_null()
    return (
        answers.group_by("panelist", *by)
        .agg(
            pl.col("^too_(low|high)$").sum(),
            spikes=(_SPIKED & answered).sum(),
            hits=(_SPIKED & _MARKED).sum(),
            unanswered=(_SPIKED & ~answered).sum(),
            controls=serving.filter(~_SPIKED & answered).n_unique(),
            false_alarms=serving.filter(~_SPIKED & _MARKED).n_unique(),
        )
        .with_columns(
            hit_rate=(pl.col("hits") / pl.col("spikes")).fill_nan(None),
            false_alarm_rate=(pl.col("false_alarms") / pl.col("controls")).fill_nan(None),
        )
        .sort("panelist", *by)
    )


def _usual(counts: pl.Series) -> int:
    return int(counts.quantile(0.5, "higher") or 0)


def _usual_servings(answers: pl.DataFrame, people: int) -> dict[str, int]:
    """How often most people were served each taste or defect."""
    served = answers.filter("spiked", "is_spike").group_by("attribute", "panelist").len()
    return {
        name: _usual(own["len"].extend_constant(0, people - len(own)))
        for (name,), own in served.sort("attribute").group_by("attribute", maintain_order=True)
    }


def failures_of(row: dict[str, Any], limits: PassMarks) -> dict[str, float]:
    """For each limit that the plain rate misses, the probability that the true rate does.

    It is 0 where the answers are too few to fail anybody.
    """
    found = {}
    if row["spikes"] and row["hit_rate"] < limits.hit_rate - 1e-9:
        sure = p_under((row["hits"], row["spikes"]), limits.hit_rate)
        found["hits"] = sure if row["spikes"] >= FEWEST_ANSWERS else 0
    if row["controls"] and row["false_alarm_rate"] > limits.false_alarm_rate + 1e-9:
        sure = 1 - p_under((row["false_alarms"], row["controls"]), limits.false_alarm_rate)
        found["false_alarms"] = sure if row["controls"] >= FEWEST_ANSWERS else 0
    return found


def _gaps_in_evidence(
    row: dict[str, Any],
    defects: pl.DataFrame,
    served: dict[str, int],
    least: tuple[int, int],
    limits: PassMarks,
    noun: str,
) -> Iterator[str]:
    """What a good rate does not show. A pass mark that anybody meets needs no evidence."""
    least_spikes, least_controls = least
    if limits.false_alarm_rate < 1 and row["controls"] < least_controls:
        tasted = counted(row["controls"], "clean control")
        yield f"Scored {tasted}, and it takes {least_controls} to qualify."
    if not limits.hit_rate:
        return
    if row["spikes"] < least_spikes:
        tasted = counted(row["spikes"], noun)
        yield f"Answered on {tasted}, and it takes {least_spikes} to qualify."
        return
    if "hits" in failures_of(row, limits):
        return
    if row["hits"] < limits.hit_rate * (row["spikes"] + row["unanswered"]) - 1e-9:
        yield f"Gave no answer on {counted(row['unanswered'], noun)}, which could have been misses."
    own = {name: rest for name, *rest in defects.select("attribute", "hits", "spikes").rows()}
    never, untasted = [], []
    for name, usual in served.items():
        hits, spikes = own.get(name, (0, 0))
        if not spikes and usual:
            untasted.append(name)
        # One miss of a defect that is served once is for the pass mark to judge.
        elif not hits and max(spikes, usual) > 1:
            never.append(f"{name} (0 of {spikes})")
    if never:
        yield f"Never found {listed(never, 10)}."
    if untasted:
        yield f"Has yet to be tested on {listed(untasted, 10)}."


def _reasons(
    row: dict[str, Any],
    defects: pl.DataFrame,
    confusions: pl.DataFrame,
    limits: PassMarks,
    noun: str,
) -> Iterator[str]:
    failures = failures_of(row, limits)
    if "hits" in failures:
        yield (
            f"Got {row['hits']} of {counted(row['spikes'], noun)} right ({row['hit_rate']:.0%}; "
            f"the pass mark is {limits.hit_rate:.0%}). {weakest(defects, limits)}"
        )
        for named, spiked, times in (
            habits(confusions, defects).select("named", "spiked", "n").head(3).rows()
        ):
            yield f"Took {spiked} for {named}, {times} times."
    if "false_alarms" in failures:
        often = defects.filter(pl.col("false_alarms") > 0).sort(
            -pl.col("false_alarms").cast(int), "attribute"
        )
        yield (
            f"Found a defect in {row['false_alarms']} of "
            f"{counted(row['controls'], 'clean control')} ({row['false_alarm_rate']:.0%}; the "
            f"limit on false alarms is {limits.false_alarm_rate:.0%}), most often "
            f"{listed(often['attribute'].head(3))}."
        )


def weakest(defects: pl.DataFrame, limits: PassMarks) -> str:
    """From one person's `defect_counts`. A missed target says on which side it was missed."""

    def described(row: dict[str, Any]) -> str:
        sides = [
            f"{row[f'too_{side}']} too {side}" for side in ("low", "high") if row[f"too_{side}"]
        ]
        right = f"{row['hits']} of {row['spikes']} right"
        return f"{row['attribute']} ({', '.join([right, *sides])})"

    weak = defects.filter(pl.col("hit_rate") < limits.hit_rate).sort("hit_rate", "attribute")
    return f"Missed {listed(map(described, weak.to_dicts()), 10)}." if len(weak) else ""
