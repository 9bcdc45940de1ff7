from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate

from dagster_taste.analyses.same_different.model.error_models import ERROR_MODELS, Belief
from dagster_taste.analyses.same_different.model.groupings import Groupings
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.studies.reading import read_study
from tests.helpers import settings_of


@pytest.mark.parametrize("error_model", ["two-rates", "one-rate"])
@pytest.mark.parametrize("name", ["bars-three-countries", "subtle-difference"])
def test_the_posterior_matches_the_reference(shared, name, error_model):
    study = read_study(shared / "data" / name)
    tables = analyse(
        replace(study, settings=settings_of("same-different", error_model=error_model))
    ).tables
    expected = pl.read_csv(shared / "reference/same_different.csv").filter(study=name)
    found = tables["same_different_hypotheses"].join(expected, on="hypothesis")
    assert found.height == expected.height
    np.testing.assert_allclose(
        found["probability"], found[error_model.replace("-", "_")], atol=1e-5
    )


def test_a_subtle_difference_is_found_by_default(shared):
    tables = analyse(read_study(shared / "data/subtle-difference")).tables
    assert tables["product_differences"]["verdict"].to_list() == ["different"]
    rates = tables["same_different_error_rates"].filter(pl.col("panelist").is_null())
    np.testing.assert_allclose(rates["estimate"], [0.10, 0.55], atol=0.02)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.integers(0, 6), min_size=4, max_size=4))
def test_two_rates_equal_numerical_integration(counts):
    def integral(tally, weight=lambda f, h: 1):
        (same0, said0), (same1, said1) = tally
        return integrate.dblquad(
            lambda f, h: weight(f, h) * f**said0 * (1 - f) ** same0 * h**said1 * (1 - h) ** same1,
            0,
            1,
            0,
            lambda h: h,
            epsabs=1e-14,
        )[0]

    apart = np.reshape(counts, (2, 2))
    tallies = np.array([[apart.sum(axis=0), [0, 0]], apart])
    belief, total = Belief(ERROR_MODELS["two-rates"], tallies), sum(map(integral, tallies))
    assert belief.probability[1] == pytest.approx(integral(apart) / total, abs=1e-6)
    miss = sum(integral(tally, lambda f, h: 1 - h) for tally in tallies) / total
    assert belief.rates()["miss"] @ belief.grid == pytest.approx(miss, abs=1e-3)


def test_groupings_number_as_bell_says():
    assert [len(Groupings(list("ABCDEFGH"[:n])).groups) for n in (2, 3, 8)] == [2, 5, 4140]


def test_steps_and_tasters_agree_with_analysing_those_answers_alone():
    groups = [["A", "C"], ["B"], ["D"]]
    study = simulate_same_different(groups, Trial(panelists=3, answers=32), 0).study()
    tables = analyse(study).tables
    assert tables["same_different_hypotheses"]["hypothesis"][0] == "A = C | B | D"
    alone = analyse(replace(study, rows=study.rows.head(32))).tables["same_different_hypotheses"]
    own = tables["same_different_panelists"].filter(panelist="T1")
    assert own.drop("panelist").equals(alone)
    step = tables["same_different_beliefs"].filter(pl.col("panelist").is_null(), trials=32)
    marginal = step.group_by("hypothesis").agg(pl.col("probability").sum())
    assert marginal["probability"].sum() == pytest.approx(1, abs=1e-4)
    both = marginal.join(alone, on="hypothesis")
    np.testing.assert_allclose(both["probability"], both["probability_right"], atol=1e-5)


def test_nine_products_are_refused():
    study = simulate_same_different([list("ABCDEFGHI")], Trial(), 0).study()
    assert "at most 8 products" in analyse(study).failure
