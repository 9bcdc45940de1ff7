import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from dagster_taste.analyses import choices
from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampling import Effort
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.studies.fitting import fit as analyse

DRAWS = np.random.default_rng(0).normal(size=(2000, 3))
STUCK = DRAWS + np.repeat([0, 0, 0, 2], 500)[:, None] * [0, 1, 0]
STARVED = Effort(30, 20)


def test_independent_draws_pass():
    assert mixing(4, [DRAWS], [DRAWS]).misses(divergences=10, draws=2000) == []


@pytest.mark.parametrize(
    ("mixed", "divergences", "words"),
    [
        (mixing(4, [DRAWS, STUCK]), 0, "over 1.02"),
        (mixing(4, [DRAWS], [STUCK]), 0, "over 1.05"),
        (mixing(4, [DRAWS[:200]]), 0, "under 400"),
        (mixing(4, [DRAWS]), 11, "11 of 2000 transitions diverged"),
        (Mixing() | Mixing(np.nan, np.nan) | Mixing(), 0, "nan"),
    ],
)
def test_each_way_to_miss_is_named(mixed, divergences, words):
    assert words in "; ".join(mixed.misses(divergences, 2000))


@pytest.fixture
def trial():
    return simulate_preference(
        {"A": 0.5, "B": 0}, Trial(panelists=10, answers=1, batches=1, pairs=1), 0
    ).study()


def test_a_fit_that_misses_is_retried_with_more_effort(trial, monkeypatch):
    monkeypatch.setattr(choices, "_BRISK", (STARVED, choices.EFFORTS[1]))
    results = analyse(trial)
    assert results.failure is None
    assert results.tables["fit_diagnostics"].select("attempts", "converged").row(0) == (2, True)


def test_a_fit_that_keeps_missing_gives_no_numbers(trial, monkeypatch):
    monkeypatch.setattr(choices, "_BRISK", (STARVED, STARVED))
    results = analyse(trial)
    assert "did not converge in 2 attempts" in results.failure
    assert list(results.tables) == ["fit_diagnostics"]


def test_diagnostics_equal_those_of_arviz():
    wider = DRAWS * np.repeat([1, 1, 1, 3], 500)[:, None]
    sticky, antithetic = (lfilter([1], [1, -r], DRAWS, axis=0) for r in (0.9, -0.6))
    for draws in (np.exp(STUCK), wider, sticky, antithetic, sticky.round()):
        by_chain = draws.T.reshape(3, 4, 500)
        mixed = mixing(4, [draws])
        assert mixed.key_rhat == pytest.approx(array_stats.rhat(by_chain).max())
        assert mixed.key_ess == pytest.approx(array_stats.ess(by_chain).min())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("spoilt", [np.where(DRAWS > 3, np.nan, DRAWS), np.ones_like(DRAWS)])
def test_draws_that_are_not_numbers_or_never_move_miss(spoilt):
    assert mixing(4, [spoilt]).misses(0, 2000)
