"""Forced-choice trials: can people tell two products apart, and how well?"""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtr, bdtrc, betaincc

from dagster_taste.analyses.choices import SORTED_PAIR, chosen_groups
from dagster_taste.analyses.trial_settings import Effect
from dagster_taste.rules import finding
from dagster_taste.stats.influence import share_survival, survival
from dagster_taste.stats.intervals import draws_frame, summarised
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from ..settings import ForcedChoiceSettings
from ..tables import FORCED_CHOICE_PANELISTS, FORCED_CHOICE_TESTS
from .protocols import PROTOCOLS, SUSPICIOUS, Protocol, exact_interval
from .repeated import TALLY, fit_repeated

_D_PRIME = ("d_prime", "d_prime_lo", "d_prime_hi")

Row = dict[str, Any]
Interval = tuple[float, float, float]
Risks = tuple[float, float]


def analyse(study: Study[ForcedChoiceSettings]) -> Results:
    settings, protocol = study.settings, PROTOCOLS[str(study.kind)]
    margin, risks = settings.margin or protocol.default_margin, (settings.alpha, settings.beta)
    # A product against itself is a control, not a pair.
    compared = study.included.filter((pl.col("product_a") != pl.col("product_b")).fill_null(True))
    pairs = compared.with_columns(SORTED_PAIR).sort("product_a", "product_b", maintain_order=True)
    differences: list[Row] = []
    tests: list[Row] = []
    panelists: list[Row] = []
    diagnostics: list[Row] = []
    chances, findings = [], []
    for (a, b), answers in pairs.group_by("product_a", "product_b", maintain_order=True):
        key, groups = {"product_a": a, "product_b": b}, _groups(answers, settings.effects)
        tallies = answers.group_by("panelist").agg(TALLY).sort("panelist")
        if groups:
            name = "forced choice" + (f" ({a} vs {b})" if a else "")
            repeated = fit_repeated(answers, groups, protocol, settings.seed, name)
            diagnostics.append(repeated.fit.diagnostics)
            if repeated.fit.failure:
                return Results(FIT_DIAGNOSTICS.named(diagnostics), failure=repeated.fit.failure)
            difference = _from_draws(protocol, repeated.panel, tallies, margin, risks)
            chances.append(draws_frame(key, p_correct=repeated.panel))
            panelists += [
                key | row | _d_primes(protocol, _interval(repeated.panelists[row["panelist"]]))
                for row in tallies.to_dicts()
                if row["panelist"] in repeated.panelists
            ]
        else:
            difference = _from_counts(protocol, tallies, margin, risks)
        correct, total = answers.select(TALLY).row(0)
        if bdtr(correct, total, protocol.guessing) < SUSPICIOUS:
            findings.append(finding("worse_than_guessing", correct=correct, total=total))
            difference |= {"verdict": "inconclusive", "survives": None, "depends_on": None}
        differences.append(key | difference | {"measure": "d_prime", "margin": margin})
        method = "hierarchical" if groups else "exact"
        tests.append(key | exact_test(protocol, correct, total) | {"method": method})
    tables = PRODUCT_DIFFERENCES.named(differences) | FORCED_CHOICE_TESTS.named(tests)
    if diagnostics:
        tables |= FORCED_CHOICE_PANELISTS.named(panelists) | FIT_DIAGNOSTICS.named(diagnostics)
    draws = {"product_differences": pl.concat(chances)} if chances else {}
    if not compared["panelist"].count():
        findings.append(finding("answers_taken_as_independent"))
    return Results(tables, tuple(findings), draws=draws.copy)


def exact_test(protocol: Protocol, correct: int, total: int) -> Row:
    return {
        "correct": correct,
        "total": total,
        "guessing": protocol.guessing,
        "p_value": bdtrc(correct - 1, total, protocol.guessing),
        **_d_primes(protocol, (correct / total, *exact_interval(correct, total))),
    }


def _from_counts(protocol: Protocol, tallies: pl.DataFrame, margin: float, risks: Risks) -> Row:
    correct, total = tallies.select("correct", "total").sum().row(0)
    shown = (correct / total, *exact_interval(correct, total))
    row = _difference(protocol, shown, exact_interval(correct, total, risks), margin)
    row["probability"] = betaincc(correct + 1, total - correct + 1, protocol.chance(margin))
    own = tallies.drop_nulls("panelist")
    if own.height < 2:
        return row
    lo, hi = np.array([exact_interval(correct - c, total - n, risks) for _, c, n in own.rows()]).T
    return row | survival(
        row["verdict"], protocol.verdict(lo, hi, margin), own["panelist"].to_list()
    )


def _from_draws(
    protocol: Protocol, chance: np.ndarray, tallies: pl.DataFrame, margin: float, risks: Risks
) -> Row:
    shown, (least, most) = _interval(chance), np.quantile(chance, [risks[0], 1 - risks[1]])
    row = _difference(protocol, shown, (least, most), margin)
    row["probability"] = np.mean(chance > protocol.chance(margin))
    tallies = tallies.rename({"correct": "successes", "total": "answers"})
    judge = partial(protocol.verdict, margin=margin)
    return row | share_survival(row["verdict"], (shown[0], least, most), tallies, judge)


def _difference(
    protocol: Protocol, chances: Interval, bounds: tuple[float, float], margin: float
) -> Row:
    """The `bounds` are one-sided, at the lab's risks. The published interval stays at 95%."""
    estimate, lo, hi = map(protocol.d_prime, chances)
    verdict = protocol.verdict(np.array(bounds[0]), np.array(bounds[1]), margin).item()
    return {"estimate": estimate, "lo": lo, "hi": hi, "verdict": verdict}


def _interval(chance: np.ndarray) -> Interval:
    estimate, lo, hi = map(float, summarised(chance).values())
    return estimate, lo, hi


def _d_primes(protocol: Protocol, chances: Interval) -> Row:
    return dict(zip(_D_PRIME, map(protocol.d_prime, chances), strict=True))


def _groups(answers: pl.DataFrame, by_hand: list[Effect] | None) -> list[Effect]:
    """Batches are fitted only on request: telling any batch apart is a difference."""
    offered: tuple[Effect, ...] = ("panelist",) if by_hand is None else ("batch", "panelist")
    return chosen_groups(answers, offered, by_hand)
