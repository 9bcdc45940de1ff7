"""From a panelist's measures to their verdict."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from dagster_taste.kinds.profile.model.problems import Trouble
from dagster_taste.kinds.profile.model.verdicts import Evidence, Standard, verdict
from dagster_taste.quality.settings import Limits

SPREAD = 0.05 * stats.norm.ppf(np.linspace(0.005, 0.995, 100))


def evidence(
    scale_use=1.0, noise=1.0, disagreement=None, troubles=(), sizes=(5, 2, 1), comparisons=100
):
    disagreement = disagreement or noise
    discrimination = scale_use / np.sqrt(0.8 * noise**2 + 0.2 * disagreement**2)
    measures = (x + SPREAD for x in (discrimination, scale_use, noise, disagreement))
    return Evidence(
        *measures, Standard(np.ones(100), np.array(sizes), 8), troubles, comparisons, False
    )


def missing(*attributes):
    return [Trouble(0, attribute, "misses", 0.9) for attribute in attributes]


@pytest.mark.parametrize(
    ("given", "expected", "words"),
    [
        (evidence(scale_use=0.3), "flag", "separates the products only 30% as much"),
        (evidence(scale_use=0.64), "watch", "Possibly tells the products apart poorly"),
        (evidence(scale_use=1.12, noise=1.5, disagreement=1), "watch", "less well than others"),
        (evidence(scale_use=-1), "flag", "opposite way"),
        (evidence(noise=2.2), "flag", "scatters 2.20 times as much"),
        (evidence(disagreement=4), "flag", "departs from the panel 4.00 times"),
        (evidence(scale_use=1.6, noise=1.6), "watch", "a wide range"),
        (evidence(scale_use=0.55, noise=0.55), "watch", "a small range"),
        (
            evidence(troubles=[Trouble(0, "Sweet", "reversed", 0.99)]),
            "flag",
            "Scores Sweet backwards",
        ),
        (
            evidence(troubles=[Trouble(0, "Sweet", "reversed", 0.6)]),
            "watch",
            "Possibly scores Sweet",
        ),
        (evidence(troubles=missing("Sweet")), "watch", "that the panel finds in Sweet"),
        (evidence(troubles=missing("Sweet", "Sour", "Salt")), "flag", "Sour"),
        (evidence(comparisons=3), "unknown", "too few scores"),
    ],
)
def test_verdicts_give_their_reasons(given, expected, words):
    found, reasons = verdict(given, Limits())
    assert found == expected
    assert words in reasons


def test_a_ratio_counts_only_when_it_matters_in_score_units():
    assert verdict(evidence(disagreement=2.9), Limits())[0] == "flag"
    assert verdict(evidence(disagreement=2.9, sizes=(5, 2, 0.03)), Limits()) == ("ok", None)
    assert verdict(evidence(scale_use=0.3, sizes=(0.4, 2, 1)), Limits()) == ("ok", None)


def test_limits_move_the_verdict():
    assert verdict(evidence(noise=1.35), Limits()) == ("ok", None)
    assert verdict(evidence(noise=1.35), Limits(noise=1.2))[0] == "flag"
    assert verdict(evidence(noise=1.35), Limits(discrimination=0.92))[0] == "flag"


def test_where_no_products_differ_only_great_noise_is_flagged():
    alike = Standard(np.ones(100), np.array([0.2, 2, 1]), 0)
    found, reasons = verdict(replace(evidence(noise=1.6), standard=alike), Limits())
    assert (found, "range" in reasons) == ("watch", False)
    assert verdict(replace(evidence(noise=3), standard=alike), Limits())[0] == "flag"
