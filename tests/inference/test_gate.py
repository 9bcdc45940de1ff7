import numpy as np
import pytest

from dagster_taste.analyses import choices
from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampler import Effort
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.studies.fitting import fit as analyse

DRAWS = np.random.default_rng(0).normal(size=(2000, 3))
STUCK = DRAWS + np.repeat([0, 0, 0, 2], 500)[:, None] * [0, 1, 0]


def test_independent_draws_pass():
    assert mixing(4, [DRAWS], [DRAWS]).misses(divergences=10, draws=2000) == []


@pytest.mark.parametrize(
    ("mixed", "divergences", "words"),
    [
        (mixing(4, [DRAWS, STUCK]), 0, "over 1.02"),
        (mixing(4, [DRAWS], [STUCK]), 0, "over 1.05"),
        (mixing(4, [DRAWS[:200]]), 0, "under 400"),
        (mixing(4, [DRAWS]), 11, "11 of 2000 transitions diverged"),
        (Mixing(np.nan, np.nan, 1), 0, "nan"),
    ],
)
def test_each_way_to_miss_is_named(mixed, divergences, words):
    assert words in "; ".join(mixed.misses(divergences, 2000))


@pytest.fixture
def trial():
    return simulate_preference(
        {"A": 0.5, "B": 0}, Trial(panelists=10, answers=1, batches=1, pairs=1), 0
    ).study()


def test_a_fit_that_misses_goes_on_sampling(trial, monkeypatch):
    monkeypatch.setattr(choices, "_EFFORT", Effort(120, 50))
    results = analyse(trial)
    assert results.failure is None
    attempts, draws = results.tables["fit_diagnostics"].select("attempts", "draws").row(0)
    assert attempts > 1
    assert draws == 4 * 50 * 2 ** (attempts - 1)


def test_a_fit_that_keeps_missing_gives_no_numbers(trial, monkeypatch):
    monkeypatch.setattr(choices, "_EFFORT", Effort(30, 4))
    results = analyse(trial)
    assert "did not converge in 5 attempts" in results.failure
    assert list(results.tables) == ["fit_diagnostics"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("spoilt", [np.where(DRAWS > 3, np.nan, DRAWS), np.ones_like(DRAWS)])
def test_draws_that_are_not_numbers_or_never_move_miss(spoilt):
    assert mixing(4, [DRAWS, spoilt, DRAWS]).misses(0, 2000)
