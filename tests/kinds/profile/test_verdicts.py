"""From a panelist's measures to their verdict."""

import numpy as np
import pytest
from scipy import stats

from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.analyses.profiling.verdicts import Evidence, verdict

SPREAD = 0.05 * stats.norm.ppf(np.linspace(0.005, 0.995, 100))


def evidence(
    scale_use=1.0, noise=1.0, disagreement=None, problems=(), comparisons=100, information=50
):
    disagreement = disagreement or noise
    figures = {
        "discrimination": scale_use / np.sqrt(0.8 * noise**2 + 0.2 * disagreement**2),
        "scale_use": scale_use,
        "noise": noise,
        "disagreement": disagreement,
    }
    return Evidence({k: x + SPREAD for k, x in figures.items()}, problems, comparisons, information)


def missing(*attributes):
    return [{"attribute": name, "problem": "misses", "scale_use": 0} for name in attributes]


def backwards(p):
    return [{"attribute": "Sweet", "problem": "reversed", "p_reversed": p, "scale_use": -1}]


@pytest.mark.parametrize(
    ("given", "expected", "words"),
    [
        (evidence(scale_use=0.3), "flag", "separates the products only 30% as much"),
        (evidence(scale_use=0.1), "flag", "hardly any of the differences"),
        (evidence(scale_use=0.4, problems=missing("Sour")), "flag", "and misses Sour"),
        (evidence(scale_use=0.64), "watch", "Possibly tells the products apart poorly"),
        (evidence(scale_use=-1), "flag", "opposite way"),
        (evidence(noise=2.2), "flag", "scatters 2.20 times as much"),
        (evidence(disagreement=4), "flag", "departs from the panel 4.00 times"),
        (evidence(problems=backwards(0.99)), "flag", "Scores Sweet backwards"),
        (evidence(problems=backwards(0.6)), "watch", "Possibly scores Sweet"),
        (evidence(scale_use=0.1, comparisons=3), "unknown", "too few scores"),
        (evidence(information=1), "unknown", "too few differences"),
        (evidence(scale_use=0.3, information=1), "unknown", "too few differences"),
        (evidence(noise=3, information=1), "flag", "scatters 3.00 times"),
    ],
)
def test_verdicts_give_their_reasons(given, expected, words):
    found, reasons = verdict(given, Limits())
    assert found == expected
    assert words in reasons


@pytest.mark.parametrize(
    "given",
    [evidence(1.6, noise=1.6), evidence(0.55, noise=0.55), evidence(problems=missing("Sweet"))],
)
def test_a_range_or_one_miss_is_no_verdict(given):
    assert verdict(given, Limits()) == ("ok", None)


def test_only_the_limit_on_discrimination_moves_the_verdict():
    assert verdict(evidence(noise=1.35), Limits(noise=1.2)) == ("ok", None)
    assert verdict(evidence(noise=1.35), Limits(discrimination=0.92))[0] == "flag"
