"""The profiling model, fitted with real Stan, against simulated truths and the JAGS reference."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dagster_taste.kinds.profile.simulator import (
    REALISTIC,
    ROUGH_VARIATION,
    Breaks,
    simulate_profile,
    sized_design,
)
from dagster_taste.planning.simulated import numbered
from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.studies.reading import read_study
from tests.helpers import settings_of

CASES = Path(__file__).parents[2] / "cases"
FAULTS = ("narrow", "noisy", "random", "reversed")


def fitted(study):
    results = analyse(study)
    assert results.failure is None
    return results


def with_true_differences(results, simulated):
    effects = simulated.truth["products"]
    differences = results.tables["product_differences"]
    for side in "ab":
        named = effects.select("attribute", **{f"product_{side}": "product", side: "effect"})
        differences = differences.join(named, on=["attribute", f"product_{side}"])
    return differences.with_columns(true=pl.col("a") - pl.col("b"))


@pytest.fixture(scope="module")
def faulty():
    # Large enough that every fault shows. benchmarks/ measures how often they do in a usual study.
    simulated = simulate_profile(
        sized_design(12, 10, 3), numbered("A", 12), 0, breaks=REALISTIC, faults=FAULTS
    )
    return simulated, fitted(simulated.study())


def test_planted_faults_are_flagged_for_their_own_reason(faulty):
    simulated, results = faulty
    panel = results.tables["panelist_performance"].join(simulated.truth["panelists"], on="panelist")
    rows = {row["fault"]: row for row in panel.filter(verdict="flag").iter_rows(named=True)}
    assert set(rows) == set(FAULTS)
    assert "separates the products only" in rows["narrow"]["reasons"]
    assert "scatters" in rows["noisy"]["reasons"]
    assert f"Scores {rows['reversed']['reversed']} backwards" in rows["reversed"]["reasons"]


def test_the_figures_in_reasons_are_those_of_the_columns(faulty):
    phrases = {
        r"discrimination (-?[\d.]+),": ("discrimination", 1),
        r"only (\d+)% as much": ("scale_use", 100),
        r"catters ([\d.]+) times": ("noise", 1),
    }
    for phrase, (column, factor) in phrases.items():
        said = pl.col("reasons").str.extract(phrase).cast(float) / factor
        rows = faulty[1].tables["panelist_performance"].select(column, said=said).drop_nulls()
        assert rows.height
        np.testing.assert_allclose(rows["said"], rows[column], atol=0.005)


def test_a_rough_panel_is_judged_on_discrimination_and_its_taints_are_found():
    effects = np.random.default_rng(0).normal(0, 1, (6, 12))
    effects[:, 0], effects[:, 7:] = np.linspace(-3, 3, 6), 4 * np.eye(6, 5) * [1, 1, 1, 0, 0]
    simulated = simulate_profile(
        sized_design(12, 6, 3),
        numbered("A", 12),
        0,
        variation=ROUGH_VARIATION,
        breaks=Breaks(clipped=True, off_notes=5),
        faults=("wide", "small", "low", "blind"),
        effects=effects,
    )
    tables = fitted(simulated.study()).tables
    panel = tables["panelist_performance"].join(simulated.truth["panelists"], on="panelist")
    rows = {row["fault"]: row for row in panel.to_dicts()}
    assert "flag" not in {rows[fault]["verdict"] for fault in ("wide", "small", "low")}
    for row in rows.values():
        assert row["scale_use"] == pytest.approx(row["scale_use_right"], abs=0.25)
    missed = tables["panelist_attributes"].filter(attribute="A01", problem="misses")
    assert missed["panelist"].to_list() == [rows["blind"]["panelist"]]
    means = tables["product_means"].join(simulated.truth["products"], on=["attribute", "product"])
    taints = means.filter(pl.col("attribute") > "A07")
    assert taints["mean"].max() > 2
    np.testing.assert_allclose(taints["estimate"], taints["mean"], atol=0.6)


def test_the_truth_is_recovered(faulty):
    simulated, results = faulty
    panel = results.tables["panelist_performance"].join(simulated.truth["panelists"], on="panelist")
    errors = (panel["scale_use"] - panel["scale_use_right"]).to_numpy()
    assert np.sqrt(np.mean(errors**2)) < panel["scale_use_right"].std() / 2
    assert np.corrcoef(panel["scale_use"], panel["scale_use_right"])[0, 1] > 0.85
    assert np.corrcoef(panel["noise"], panel["noise_right"])[0, 1] > 0.9
    pairs = with_true_differences(results, simulated)
    assert pairs.select(pl.col("true").is_between("lo", "hi").mean()).item() > 0.88
    assert results.tables["panelist_attributes"]["noise"].median() == pytest.approx(1.1, abs=0.2)


def test_an_overall_figure_lies_among_the_persons_attributes(faulty):
    tables = faulty[1].tables
    for name in ("scale_use", "noise", "disagreement"):
        own = pl.col(name) / (1 if name == "scale_use" else pl.median(name).over("attribute"))
        ends = tables["panelist_attributes"].with_columns(own).group_by("panelist")
        rows = tables["panelist_performance"].join(
            ends.agg(least=pl.min(name), most=pl.max(name)), on="panelist"
        )
        assert rows.select(pl.col(name).is_between("least", "most").all()).item()


def test_measurements_are_unpooled_and_their_errors_are_honest(faulty):
    simulated, results = faulty
    own = results.tables["panelist_measurements"].join(simulated.truth["panelists"], on="panelist")
    z = (own["scale_use"] - own["scale_use_right"]) / own["scale_use_se"]
    assert 0.4 < np.sqrt((z**2).mean()) < 1.6
    assert np.corrcoef(own["noise"], own["noise_right"])[0, 1] > 0.9
    assert own["scale_use"].std() > results.tables["panelist_performance"]["scale_use"].std()


def test_the_same_rows_in_any_order_give_the_same_tables(faulty):
    simulated, results = faulty
    shuffled = simulated.rows.sample(fraction=1, shuffle=True, seed=1)
    again = fitted(replace(simulated.study(), rows=shuffled))
    for name in results.tables.keys() - {"fit_diagnostics"}:
        assert_frame_equal(results.tables[name], again.tables[name], check_exact=True)


def test_names_and_units_do_not_change_the_estimates(faulty):
    simulated, results = faulty
    backwards = [pl.col(name).str.reverse() for name in ("panelist", "attribute")]
    rows = simulated.rows.with_columns(*backwards, pl.col("score") * 10)
    again = fitted(replace(simulated.study(), rows=rows, settings=settings_of(scale=(0, 100))))
    before = results.tables["panelist_performance"]
    after = again.tables["panelist_performance"].with_columns(backwards[0]).sort("panelist")
    for measure in ("scale_use", "noise"):
        np.testing.assert_allclose(after[measure], before[measure], rtol=0.02, atol=0.03)
    means = again.tables["product_means"].with_columns(backwards[1]).sort("attribute", "product")
    np.testing.assert_allclose(
        means["estimate"] / 10, results.tables["product_means"]["estimate"], atol=0.06
    )


def incomplete_blocks(design):
    return design.filter(pl.col("position") <= 3)


def product_a_sitting(design):
    return design.with_columns(session=pl.col("session") + pl.col("product"), position=1)


def halves_never_served_together(design):
    half = (pl.col("product") > "Product 2").cast(pl.String)
    return design.with_columns(session=pl.col("session") + half, position=None)


def missed_sessions(design):
    return design.filter((pl.col("panelist") > "P03") | (pl.col("session") == "1"))


@pytest.mark.parametrize(
    ("design", "attributes"),
    [
        (incomplete_blocks(sized_design(14, 7, 2)), 4),
        (product_a_sitting(sized_design(10, 4, 2)), 4),
        (halves_never_served_together(sized_design(10, 4, 2)), 4),
        (missed_sessions(sized_design(10, 4, 2)), 4),
        (sized_design(10, 5, 1), 4),
        (sized_design(10, 6, 2), 1),
        (sized_design(10, 2, 2), 10),
    ],
    ids=["blocks", "monadic", "halves", "missed", "one-replicate", "one-attribute", "two-products"],
)
def test_other_designs_converge_on_the_truth(design, attributes):
    simulated = simulate_profile(design, numbered("A", attributes), 1, breaks=REALISTIC)
    results = fitted(simulated.study())
    pairs = with_true_differences(results, simulated)
    errors = (pairs["estimate"] - pairs["true"]) / ((pairs["hi"] - pairs["lo"]) / 3.92)
    assert 0.3 < np.sqrt((errors**2).mean()) < 1.7
    panel = results.tables["panelist_performance"]
    assert panel["noise"].null_count() == 0
    replicated = design["replicate"].n_unique() > 1
    assert panel["disagreement"].null_count() == (0 if replicated else panel.height)


def test_people_who_barely_perceive_an_attribute_do_not_erase_a_difference():
    effects = np.array([[2.0, 1, 0], [0, 0, 1], [0, -1, 0], [0, 0, -1]])
    simulated = simulate_profile(sized_design(12, 4, 3), ["faint", "b", "c"], 0, effects=effects)
    blind = (pl.col("attribute") == "faint") & (pl.col("panelist") <= "P05")
    jitter = pl.Series(np.random.default_rng(0).normal(0.1, 0.03, simulated.rows.height))
    rows = simulated.rows.with_columns(score=pl.when(blind).then(jitter).otherwise("score"))
    results = fitted(replace(simulated.study(), rows=rows))
    pair = results.tables["product_differences"].filter(attribute="faint").row(0, named=True)
    assert pair["verdict"] == "different"
    assert pair["lo"] < 2 * 7 / 12 < pair["hi"]
    own = results.tables["panelist_attributes"].filter(blind)
    assert own["noise"].max() < 0.1
    assert own["scale_use"].abs().max() < 0.15
    assert set(own["problem"]) == {"misses"}


def test_a_chance_tie_is_no_miss():
    effects = np.array([[1.0] * 8, [-1.0] * 8])
    simulated = simulate_profile(
        sized_design(30, 2, 1),
        numbered("A", 8),
        0,
        breaks=Breaks(whole_numbers=True),
        effects=effects,
    )
    tables = fitted(simulated.study()).tables
    assert tables["panelist_attributes"]["noise"].null_count() > 10
    assert tables["panelist_attributes"].filter(problem="misses")["panelist"].n_unique() <= 3


def test_on_a_scale_of_0_and_1_reversals_and_misses_still_show():
    simulated = simulate_profile(sized_design(12, 6, 3), numbered("A", 8), 0)
    wrong = pl.Series(np.random.default_rng(0).random(simulated.rows.height) < 0.05)
    backwards = (pl.col("panelist") == "P01") & (pl.col("attribute") == "A1")
    flat = (pl.col("panelist") == "P02") & (pl.col("attribute") > "A1")
    ticked = (pl.col("product") > "Product 3").xor(wrong).xor(backwards) & ~flat
    rows = simulated.rows.with_columns(score=ticked.cast(float))
    tables = fitted(
        replace(simulated.study(), rows=rows, settings=settings_of(scale=(0, 1)))
    ).tables
    assert tables["panelist_attributes"].filter(backwards)["problem"].item() == "reversed"
    assert set(tables["panelist_attributes"].filter(flat)["problem"]) == {"misses"}
    panel = tables["panelist_performance"]
    assert {"P01", "P02"} <= set(panel.filter(verdict="flag")["panelist"])
    for table in (panel, tables["panelist_measurements"]):
        assert table.filter(panelist="P02")["scale_use"].item() < 0.5


def test_a_flat_liner_is_flagged_with_no_noise():
    results = fitted(read_study(CASES / "warned/flat-liner.csv"))
    row = results.tables["panelist_performance"].filter(panelist="002").row(0, named=True)
    assert (row["verdict"], row["noise"], row["scale_use"]) == ("flag", None, 0)
    assert "panelist_not_estimated" in {finding.rule for finding in results.findings}


def test_a_constant_attribute_has_raw_means_and_no_estimates():
    results = fitted(read_study(CASES / "warned/constant-attribute.csv"))
    means = results.tables["product_means"]
    assert means.filter(pl.col("estimate").is_null())["attribute"].to_list() == ["Rancid"] * 4
    assert means["raw_mean"].null_count() == 0
    verdicts = results.tables["product_differences"].filter(attribute="Rancid")["verdict"]
    assert set(verdicts) == {"inconclusive"}


def test_the_chocolates_match_jags(shared):
    tables = fitted(read_study(shared / "data/chocolates")).tables
    assert (tables["panelist_performance"].height, tables["product_differences"].height) == (
        29,
        210,
    )
    cocoa = tables["product_means"].filter(attribute="CocoaA")
    jags = np.array([0.71, 0.31, -1.63, 0.05, 0.36, 0.21])
    ours, raw = (np.std(cocoa[column].to_numpy() - jags) for column in ("estimate", "raw_mean"))
    # Both models allow for the serving order, which raw means do not.
    assert ours < 0.08 < raw
    assert tables["panelist_attributes"]["noise_lo"].min() >= 12**-0.5 - 1e-9


def test_the_wine_is_described_as_it_was_scored(shared):
    tables = fitted(read_study(shared / "data/wine")).tables
    people, own = tables["panelist_performance"], tables["panelist_attributes"]
    assert people.filter(panelist="1413")["scale_use"].item() < 0.45
    assert own.filter(panelist="1412", attribute="Burned")["problem"].item() == "misses"
    # 1405 is right at the limit, so the draws decide whether they are watched.
    named = set(people.filter(pl.col("verdict") != "ok")["panelist"]) - {"1405"}
    assert {"1412", "1413", "1414"} <= named <= {"1412", "1413", "1414", "1400", "1416"}
    assert (None, "Band-aid") in tables["training_priorities"].select(
        "panelist", "attribute"
    ).rows()
    pairs = tables["product_differences"]
    found = set(pairs.filter(verdict="different")["attribute"])
    assert len(found) >= 10
    assert {"Band-aid", "Leather"} <= found


def test_ballots_that_are_nearly_all_zeros_converge_near_their_raw_means(shared):
    study = read_study(
        shared / "data/defect-training/ballots.csv", given={"scale": [0, 3], "blank": 0}
    )
    means = fitted(study).tables["product_means"].drop_nulls("estimate")
    np.testing.assert_allclose(means["estimate"], means["raw_mean"], atol=0.25)
    assert means["estimate"].max() > 1


def test_nobody_is_blamed_for_missing_a_difference_too_small_to_matter(shared):
    study = read_study(shared / "data/coffee")
    rows = study.rows.filter(pl.col("attribute").str.contains("thi|cold|light"))
    tables = fitted(replace(study, rows=rows)).tables
    assert not {"misses", "reversed"} & set(tables["panelist_attributes"]["problem"])


@pytest.mark.parametrize("name", ["bread", "tv", "chemosens", "coffee"])
def test_real_studies_converge_near_their_raw_means(shared, name):
    study = read_study(shared / "data" / name)
    # benchmarks/real_studies.py fits them whole, which takes minutes.
    some = study.rows["attribute"].unique(maintain_order=True).head(6).to_list()
    rows = study.rows.filter(pl.col("attribute").is_in(some))
    means = fitted(replace(study, rows=rows)).tables["product_means"]
    assert means["estimate"].null_count() == 0
    assert means.select(pl.col("raw_mean").is_between("lo", "hi").mean()).item() > 0.9
