from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.study import Study
from dagster_taste.tables.records import JUDGEMENTS
from tests.helpers import settings_of


def tallied(kind, *tallies):
    rows = [
        {"product_a": a, "product_b": b, "correct": right, "count": count}
        for a, b, correct, total in tallies
        for right, count in ((True, correct), (False, total - correct))
    ]
    return analyse(Study("tally", kind, settings_of(kind), JUDGEMENTS.frame(rows))).tables


def test_exact_results_match_sensr(shared):
    reference = pl.read_csv(shared / "reference/forced_choice.csv", infer_schema=False)
    for kind, correct, total, p_value, *d_primes in reference.iter_rows():
        tables = tallied(kind, (None, None, int(correct), int(total)))
        assert tables["forced_choice_tests"]["p_value"][0] == pytest.approx(
            float(p_value), rel=1e-6
        )
        found = tables["product_differences"].select("estimate", "lo", "hi").row(0)
        assert found == pytest.approx(tuple(map(float, d_primes)), abs=1e-3)


def test_psychometric_functions_match_simulated_tasting():
    d, rng = 1.3, np.random.default_rng(0)
    a1, a2, b1, b2 = rng.normal(size=(4, 400_000)) + np.array([0, 0, d, d])[:, None]
    correct = {
        "2-afc": b1 > a1,
        "3-afc": b1 > np.maximum(a1, a2),
        "duo-trio": abs(a1 - a2) < abs(a1 - b1),
        "triangle": abs(a1 - a2) < np.minimum(abs(a1 - b1), abs(a2 - b1)),
        "tetrad": (np.maximum(a1, a2) < np.minimum(b1, b2))
        | (np.minimum(a1, a2) > np.maximum(b1, b2)),
    }
    for kind, protocol in PROTOCOLS.items():
        assert protocol.chance(d) == pytest.approx(correct[kind].mean(), abs=0.003)
        assert protocol.chance(0) == pytest.approx(protocol.guessing)


def test_each_pair_gets_its_own_verdict_whichever_way_it_was_served():
    pairs = [("B", "A", 20, 30), ("A", "B", 18, 30), ("A", "C", 200, 600), ("C", "D", 6, 12)]
    differences = tallied("triangle", *pairs, ("A", "A", 9, 9))["product_differences"]
    assert differences.select("product_a", "product_b", "verdict").rows() == [
        ("A", "B", "different"),
        ("A", "C", "similar"),
        ("C", "D", "inconclusive"),
    ]
    beyond = stats.beta(39, 23).sf(1 / 3 + 0.2 * 2 / 3)
    assert differences["probability"][0] == pytest.approx(beyond)


def test_repeated_answers_widen_the_interval_and_rank_the_tasters():
    study = simulate_forced_choice("2-afc", 1, Trial(10, 20, panelist_sd=1.5), 0).study()
    tables = analyse(study).tables
    (pair,) = tables["product_differences"].to_dicts()
    (test,) = tables["forced_choice_tests"].to_dicts()
    assert test["method"] == "hierarchical"
    assert pair["lo"] < 1 < pair["hi"]
    assert pair["hi"] - pair["lo"] > 1.3 * (test["d_prime_hi"] - test["d_prime_lo"])
    own = tables["forced_choice_panelists"]
    assert stats.spearmanr(own["correct"], own["d_prime_hi"]).statistic > 0.9
    by_hand = analyse(replace(study, settings=settings_of(study.kind, effects=[]))).tables
    assert by_hand["product_differences"]["lo"][0] == test["d_prime_lo"]
