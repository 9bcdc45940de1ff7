"""Who is qualified: hits and false alarms, counted apart, and what was mistaken for what."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.ingest.sessions import in_time_order
from dagster_taste.quality.settings import Limits
from dagster_taste.stats.rates import p_under
from dagster_taste.study import counted, listed
from dagster_taste.tables.quality import (
    CONFUSIONS,
    DEFECT_COUNTS,
    PANELIST_QUALIFICATION,
    SITTING_COUNTS,
)
from dagster_taste.tables.scored import PANELIST_PERFORMANCE

_SPIKED, _MARKED = pl.col("spiked"), pl.col("marked")
_VERDICTS = {"qualified": "ok", "borderline": "watch", "not qualified": "flag"}


def qualification_tables(
    answers: pl.DataFrame, limits: Limits, noun: str
) -> dict[str, pl.DataFrame]:
    """`answers` has a row for each serving and attribute that has a known answer.

    Its columns are panelist, session, serving, attribute, `spiked` (there was something to find),
    `marked` (a hit or, if not spiked, a false alarm), `mistaken`, `named` (what for), and
    `order`, its place in the files.
    """
    sessions = answers.sort("order")["session"].fill_null("").unique(maintain_order=True)
    turns = pl.DataFrame({"session": in_time_order(sessions.to_list())}, {"session": pl.String})
    turns = turns.with_columns(pl.col("session").replace("", None)).with_row_index("turn", 1)
    defects = _counts(answers, "attribute")
    confusions = (
        answers.filter("mistaken")
        .group_by("panelist", "named", spiked="attribute")
        .agg(n=pl.len())
        .sort("panelist", -pl.col("n").cast(int), "spiked", "named")
    )
    people = []
    for row in _counts(answers).to_dicts():
        own, mistakes = (each.filter(panelist=row["panelist"]) for each in (defects, confusions))
        reasons = " ".join(_reasons(row, own, mistakes, limits, noun))
        verdict = _verdict(row, limits)
        if verdict == "qualified" and not row["spikes"] and answers["spiked"].any():
            verdict, reasons = "borderline", f"Tasted no {noun}, so has yet to show a hit."
        people.append(row | {"verdict": verdict, "reasons": reasons or None})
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
    performance: pl.DataFrame, qualification: pl.DataFrame, training: bool = True
) -> pl.DataFrame:
    """`panelist_performance` with the graver of its verdict and that of the known answers.

    In `training`, where most samples are spiked, a failure says why better than the model can.
    """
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
    serving = pl.col("serving")
    return (
        answers.group_by("panelist", *by)
        .agg(
            spikes=_SPIKED.sum(),
            hits=(_SPIKED & _MARKED).sum(),
            controls=serving.filter(~_SPIKED).n_unique(),
            false_alarms=serving.filter(~_SPIKED & _MARKED).n_unique(),
        )
        .with_columns(
            hit_rate=(pl.col("hits") / pl.col("spikes")).fill_nan(None),
            false_alarm_rate=(pl.col("false_alarms") / pl.col("controls")).fill_nan(None),
        )
        .sort("panelist", *by)
    )


def _failures(row: dict[str, Any], limits: Limits) -> dict[str, float]:
    """For each limit that the plain rate misses, the probability that the true rate does."""
    found = {}
    if row["spikes"] and row["hit_rate"] < limits.hit_rate - 1e-9:
        found["hits"] = p_under((row["hits"], row["spikes"]), limits.hit_rate)
    if row["controls"] and row["false_alarm_rate"] > limits.false_alarm_rate + 1e-9:
        counts = row["false_alarms"], row["controls"]
        found["false_alarms"] = 1 - p_under(counts, limits.false_alarm_rate)
    return found


def _verdict(row: dict[str, Any], limits: Limits) -> str:
    if not (failures := _failures(row, limits)):
        return "qualified"
    return "not qualified" if max(failures.values()) >= limits.flag_probability else "borderline"


def _reasons(
    row: dict[str, Any], defects: pl.DataFrame, confusions: pl.DataFrame, limits: Limits, noun: str
) -> Iterator[str]:
    failures = _failures(row, limits)
    if "hits" in failures:
        weak = defects.filter(pl.col("hit_rate") < limits.hit_rate).sort("hit_rate", "attribute")
        missed = (
            f"{name} ({n - k} of {n})"
            for name, k, n in weak.select("attribute", "hits", "spikes").rows()
        )
        yield (
            f"Got {row['hits']} of {counted(row['spikes'], noun)} right ({row['hit_rate']:.0%}; "
            f"the pass mark is {limits.hit_rate:.0%}). Missed {listed(missed, 10)}."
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
