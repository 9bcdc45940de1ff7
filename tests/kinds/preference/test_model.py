from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.special import expit, logit

from dagster_taste.analyses.preference.model import fit_preference
from dagster_taste.analyses.preference.model.bradley_terry import chosen_answers, preference_model
from dagster_taste.errors import SettingsError
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.stats.shares import share_margin
from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.settings import Layers
from dagster_taste.study import Study
from dagster_taste.tables.records import JUDGEMENTS
from tests.helpers import settings_of


def with_settings(study, **settings):
    return replace(study, settings=study.settings.model_copy(update=settings))


@pytest.mark.parametrize("row", range(4))
def test_the_bay_leaf_trial_matches_jags(shared, row):
    expected = pl.read_csv(shared / "reference/bay_leaf_posterior.csv").row(row, named=True)
    effects = [[], ["batch"], ["batch", "panelist"], None][row]
    study = with_settings(read_study(shared / "data/bay-leaf"), effects=effects)
    if effects is not None:  # Spares the comparison the groups that this row does not use.
        unused = dict.fromkeys({"panelist", "pair"} - set(effects), pl.lit(None, pl.String))
        study = replace(study, rows=study.rows.with_columns(**unused))
    tables = analyse(study).tables
    (pair,) = tables["product_differences"].iter_rows(named=True)
    assert (pair["product_a"], pair["verdict"]) == ("bay leaf", "inconclusive")
    np.testing.assert_allclose(
        [pair["estimate"], *tables["preference_batches"]["estimate"]],
        [expected["share"], *(expected[f"batch_{i}"] for i in range(1, 5))],
        atol=0.02,
    )
    np.testing.assert_allclose(
        [pair["lo"], pair["hi"], pair["probability"]],
        [expected["share_lo"], expected["share_hi"], expected["p_preferred"]],
        atol=0.04,
    )


def test_the_margin_is_a_share_or_points_and_never_the_labs_score_margin(tmp_path):
    assert (
        share_margin(settings_of(margin=10).margin)
        == share_margin(settings_of(margin=0.1).margin)
        == 0.1
    )
    assert share_margin(Layers(lab={"margin": 0.4}).of("preference").margin) == 0.05
    with pytest.raises(SettingsError, match="every preference similar"):
        share_margin(settings_of(margin=0.5).margin)


def test_the_puddings_match_maximum_likelihood(shared):
    tables = analyse(read_study(shared / "data/pudding")).tables
    expected = pl.read_csv(shared / "reference/pudding_bradley_terry.csv")
    pairs = tables["product_differences"].join(expected, on=["product_a", "product_b"])
    assert pairs.height == 15
    np.testing.assert_allclose(logit(pairs["estimate"].to_numpy()), pairs["logit"], atol=0.04)
    assert tables["preference_worths"]["product"][0] == "brand6"
    assert tables["preference_counts"].row(0)[:5] == ("brand1", "brand2", 19, 22, 16)
    assert tables["preference_effects"]["effect"].to_list() == ["products"]


@pytest.fixture(scope="module")
def three():
    trial = Trial(panelists=20, answers=4, panelist_sd=1.5)
    simulated = simulate_preference({"A": 1.5, "B": 0, "C": -1}, trial, 0, first_served=0.8)
    study = replace(simulated.study(), rows=simulated.rows.with_columns(batch=None, pair=None))
    return study, analyse(study).tables


def test_worths_order_and_personal_tastes_are_recovered(three):
    study, tables = three
    worths = tables["preference_worths"]
    assert worths["product"].to_list() == ["A", "B", "C"]
    assert (worths["p_best"][0] > 0.9, worths["p_best"].sum()) == (True, pytest.approx(1))
    effects = {row["effect"]: row for row in tables["preference_effects"].to_dicts()}
    assert 0 < effects["first_served"]["lo"] < 0.8 < effects["first_served"]["hi"]
    assert effects["panelist"]["lo"] < 1.5 < effects["panelist"]["hi"]
    models = dict(tables["preference_models"].select("effects", "elpd_difference").rows())
    assert models["panelist"] == 0 > models["none"] + 3
    assert tables["preference_counts"]["no_preference"].sum() == study.rows["choice"].null_count()
    assert tables["preference_panelists"].height == 20 * 3


def test_renaming_products_mirrors_the_results_exactly(three):
    study, tables = three
    mirror = {"A": "Z", "B": "Y", "C": "X"}
    renamed = study.rows.with_columns(pl.col("product_a", "product_b", "choice").replace(mirror))
    again = analyse(replace(study, rows=renamed)).tables
    before, after = tables["product_differences"], again["product_differences"].reverse()
    assert after["product_b"].to_list() == [mirror[name] for name in before["product_a"]]
    np.testing.assert_allclose(
        1 - after.select("estimate", "hi", "lo").to_numpy(), before.select("estimate", "lo", "hi")
    )
    assert after["verdict"].equals(before["verdict"])
    for name in ("preference_models", "preference_effects"):
        assert_frame_equal(tables[name], again[name])


def counted(*rows):
    frame = pl.DataFrame(rows, schema=["product_a", "product_b", "choice", "count"], orient="row")
    return analyse(
        Study("counts", "preference", settings_of("preference"), JUDGEMENTS.frame(frame))
    )


def test_a_product_that_always_wins_gets_a_finite_share():
    (pair,) = counted(("A", "B", "B", 20)).tables["product_differences"].to_dicts()
    assert pair["verdict"] == "different"
    assert 0 < pair["lo"] < pair["estimate"] < pair["hi"] < 0.25


@pytest.mark.parametrize("at_once", [1, 1000])
def test_leave_one_out_equals_the_exact_answer(monkeypatch, at_once):
    monkeypatch.setattr("dagster_taste.analyses.preference.model.comparison._AT_ONCE", at_once)
    beta = np.linspace(-12, 12, 4001)

    def evidence(wins, losses):
        return np.log(np.sum(np.exp(-(beta**2) / 8) * expit(beta) ** wins * expit(-beta) ** losses))

    exact = 12 * (evidence(12, 5) - evidence(11, 5)) + 5 * (evidence(12, 5) - evidence(12, 4))
    models = counted(("A", "B", "A", 12), ("A", "B", "B", 5)).tables["preference_models"]
    assert models["elpd"].item() == pytest.approx(exact, abs=0.15)


def test_circular_preferences_fail_the_predictive_check():
    rounds = [("A", "B"), ("B", "C"), ("C", "A")]
    results = counted(*[(a, b, c, 40 if c == a else 10) for a, b in rounds for c in (a, b)])
    assert [finding.rule for finding in results.findings] == ["poor_fit"]


def test_many_products_with_few_answers_inflate_neither_tastes_nor_worths():
    worths = {f"P{p:02}": worth for p, worth in enumerate(np.linspace(-0.5, 0.5, 30))}
    trial = Trial(40, answers=1, batches=1, pairs=1, panelist_sd=0.3, batch_sd=0, pair_sd=0)
    lowest, spreads = [], []
    for seed in range(4):
        rows = simulate_preference(worths, trial, seed).rows
        # Polars' own sample differs between its versions.
        kept = np.random.default_rng(seed).choice(len(rows), 450, replace=False)
        model = preference_model(chosen_answers(rows[kept]), ["panelist"])
        draws = fit_preference(model, 1).posterior
        lowest.append(np.quantile(draws["group_sd"], 0.025))
        plain = fit_preference(model.with_groups([]), 1).posterior
        with_tastes, without = (model.worths(each).mean(axis=0).std() for each in (draws, plain))
        spreads.append(with_tastes / without)
    assert np.mean(lowest) < 0.3
    # Tastes with an sd of 1 would stretch the worths by a factor of 1.16.
    assert np.mean(spreads) < 1.16


def test_worths_stay_finite_where_the_answers_say_nothing_of_tastes():
    trial = Trial(80, answers=1, batches=1, pairs=1, panelist_sd=0.5, batch_sd=0, pair_sd=0)
    rows = simulate_preference({"A": 0, "B": 0.5, "C": 1, "D": 1.5}, trial, 0).rows
    # Each person judges two pairs that share no product.
    split = pl.int_range(pl.len()) // 6 % 3
    pair = pl.int_range(pl.len()) % 6
    answers = chosen_answers(rows.filter((pair == split) | (pair == 5 - split)))
    model = preference_model(answers, ["panelist"])
    fit = fit_preference(model, 1)
    assert fit.failure is None
    assert np.abs(model.worths(fit.posterior)).max() < 10
