"""Forced-choice trials: can people tell two products apart, and how well?"""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtrc, betaincc

from dagster_taste.analysis.choices import chosen_groups
from dagster_taste.analysis.forced_choice.protocols import PROTOCOLS, Protocol, exact_interval
from dagster_taste.analysis.forced_choice.repeated import TALLY, fit_repeated
from dagster_taste.analysis.intervals import pair_verdict, summarised
from dagster_taste.analysis.pairs import SORTED_PAIR
from dagster_taste.settings import Effect
from dagster_taste.study import Finding, Results, Study
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from dagster_taste.tables.trials import FORCED_CHOICE_PANELISTS, FORCED_CHOICE_TESTS

DEFAULT_MARGIN = 1.0
_D_PRIME = ("d_prime", "d_prime_lo", "d_prime_hi")

Row = dict[str, Any]


def analyse(study: Study) -> Results:
    settings, protocol = study.settings, PROTOCOLS[str(study.kind)]
    margin = settings.margin or DEFAULT_MARGIN
    # A product against itself is a control, not a pair.
    compared = study.included.filter((pl.col("product_a") != pl.col("product_b")).fill_null(True))
    pairs = compared.with_columns(SORTED_PAIR).sort("product_a", "product_b", maintain_order=True)
    differences: list[Row] = []
    tests: list[Row] = []
    panelists: list[Row] = []
    diagnostics: list[Row] = []
    for (a, b), answers in pairs.group_by("product_a", "product_b", maintain_order=True):
        key = {"product_a": a, "product_b": b}
        correct, total = answers.select(TALLY).row(0)
        test = exact_test(protocol, correct, total)
        d_primes = [test[name] for name in _D_PRIME]
        probability = betaincc(correct + 1, total - correct + 1, protocol.chance(margin))
        groups = _groups(answers, settings.effects)
        if groups:
            name = "forced choice" + (f" ({a} vs {b})" if a else "")
            repeated = fit_repeated(answers, groups, protocol, settings.seed, name)
            diagnostics.append(repeated.fit.diagnostics)
            if repeated.fit.failure:
                return Results(FIT_DIAGNOSTICS.named(diagnostics), failure=repeated.fit.failure)
            d_primes = _mapped_back(protocol, repeated.panel)
            probability = np.mean(repeated.panel > protocol.chance(margin))
            for row in answers.group_by("panelist").agg(TALLY).sort("panelist").to_dicts():
                if (chance := repeated.panelists.get(row["panelist"])) is not None:
                    own = dict(zip(_D_PRIME, _mapped_back(protocol, chance), strict=True))
                    panelists.append(key | row | own)
        tests.append(key | test | {"method": "hierarchical" if groups else "exact"})
        estimate, lo, hi = d_primes
        differences.append(
            key
            | {"measure": "d_prime", "estimate": estimate, "lo": lo, "hi": hi, "margin": margin}
            | {"probability": probability, "verdict": pair_verdict(lo, hi, margin).item()}
        )
    tables = PRODUCT_DIFFERENCES.named(differences) | FORCED_CHOICE_TESTS.named(tests)
    if diagnostics:
        tables |= FORCED_CHOICE_PANELISTS.named(panelists) | FIT_DIAGNOSTICS.named(diagnostics)
    return Results(tables, _caveats(compared))


def exact_test(protocol: Protocol, correct: int, total: int) -> Row:
    chances = (correct / total, *exact_interval(correct, total))
    return {
        "correct": correct,
        "total": total,
        "guessing": protocol.guessing,
        "p_value": bdtrc(correct - 1, total, protocol.guessing),
        **dict(zip(_D_PRIME, map(protocol.d_prime, chances), strict=True)),
    }


def _groups(answers: pl.DataFrame, by_hand: list[Effect] | None) -> list[Effect]:
    """Batches are fitted only on request: telling any batch apart is a difference."""
    offered: tuple[Effect, ...] = ("panelist",) if by_hand is None else ("batch", "panelist")
    return chosen_groups(answers, offered, by_hand)


def _mapped_back(protocol: Protocol, chance: np.ndarray) -> list[float]:
    return [protocol.d_prime(float(each)) for each in summarised(chance).values()]


def _caveats(answers: pl.DataFrame) -> tuple[Finding, ...]:
    if answers["panelist"].count():
        return ()
    message = (
        "With no panelist column, every answer is taken to come from another person. If people "
        "answered more than once, add the column: the interval would otherwise be too narrow."
    )
    return (Finding("answers_taken_as_independent", "note", message),)
