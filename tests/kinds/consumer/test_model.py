"""Consumer tests, against the shared references, classical tests and a simulated truth."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import dagster_taste as taste
from dagster_taste.analyses.liking.model.means import chance_of_detection
from dagster_taste.kinds.consumer.simulator import simulate_consumers
from dagster_taste.studies.fitting import fit

PAIR = ["product_a", "product_b"]


@pytest.mark.parametrize(
    ("name", "liking"), [("carrots", "Preference"), ("bread-consumers", "Liking")]
)
def test_differences_meet_the_mixed_model(shared, name, liking):
    tables = taste.analyse(shared / "data" / name).tables
    file = shared / f"reference/{name.replace('-', '_')}_pairs.csv"
    reference = pl.read_csv(file, schema_overrides=dict.fromkeys(PAIR, pl.String))
    found = reference.join(tables["comparisons"].filter(attribute=liking), on=PAIR)
    assert found["estimate"].to_list() == pytest.approx(reference["difference"].to_list(), abs=0.2)
    assert (tables["studies"]["kind"].item(), len(tables["panelist_performance"])) == (
        "consumer",
        0,
    )
    if name == "bread-consumers":
        cochran = pl.read_csv(shared / "reference/bread_consumers_cochran.csv")
        assert tables["cata_tests"]["attribute"].to_list() == cochran["term"].to_list()
        np.testing.assert_allclose(
            tables["cata_tests"]["q", "df", "p"], cochran["Q", "df", "p"], 1e-6
        )


def test_penalties_meet_the_reference(shared, tmp_path):
    results = taste.analyse(shared / "data/perfumes-jar")
    key, figures = ["product", "attribute", "direction"], ["n", "share", "mean_drop"]
    reference = pl.read_csv(shared / "reference/perfumes_jar_penalties.csv").sort(key)
    found = results.tables["jar_penalties"].sort(key)
    assert found[key].equals(reference[key])
    np.testing.assert_allclose(found[figures], reference[figures], atol=1e-5)
    assert set(results.tables["product_differences"]["attribute"]) == {"liking"}
    report = results.write_report(tmp_path / "report")
    assert (list(report.parent.iterdir()), "What should change?" in report.read_text()) == (
        [report],
        True,
    )


def test_intervals_are_those_of_paired_and_welch_tests():
    study = simulate_consumers({"A": 7, "B": 4.5}, 80, 1, jar=1, ticks=0).study()
    rows = study.rows.with_columns(position=pl.lit(None, pl.Int64))
    tables = taste.analyse(rows.select("panelist", "product", "attribute", "score")).tables
    wide = rows.pivot("attribute", index=["panelist", "product"], values="score").sort("panelist")
    a, b = (wide.filter(product=name) for name in "AB")
    paired = stats.ttest_rel(a["Liking"], b["Liking"]).confidence_interval()
    assert tables["product_differences"].select("lo", "hi").row(0) == pytest.approx(
        paired, abs=0.05
    )
    penalty = tables["jar_penalties"].filter(product="B").sort("n").row(-1, named=True)
    side = (b["JAR 1"] - 3) * (1 if penalty["direction"] == "too much" else -1)
    welch = stats.ttest_ind(
        b["Liking"].filter(side == 0), b["Liking"].filter(side > 0), equal_var=False
    )
    assert (penalty["lo"], penalty["hi"]) == pytest.approx(welch.confidence_interval())
    top = (
        tables["product_means"].filter(attribute="Liking", product="A").select("top_two", "p_best")
    )
    assert top.row(0) == pytest.approx(((a["Liking"] >= 8).mean(), 1))


@pytest.mark.parametrize("tasted", [1, 2, 4])
def test_incomplete_blocks_and_the_first_served(tasted):
    simulated = simulate_consumers({"A": 6.5, "B": 6, "C": 5, "D": 5}, 1500, 2, tasted=tasted)
    tables = fit(simulated.study()).tables
    means = tables["product_means"].filter(attribute="Liking")
    assert means["estimate"].to_list() == pytest.approx(
        simulated.truth["products"]["liking"].to_list(), abs=0.2
    )
    assert means["letters"].to_list() == list("abcc")
    first = tables["order_effects"].filter(attribute="Liking")["estimate"].to_list()
    assert first == pytest.approx([0.3] * (tasted > 1), abs=0.15)


def test_two_camps_make_no_differences():
    studies = (
        simulate_consumers(dict.fromkeys("ABCD", 5), 60, seed, camps=2, jar=0, ticks=0)
        for seed in range(60)
    )
    verdicts = pl.concat(
        fit(each.study()).tables["product_differences"]["verdict"] for each in studies
    )
    assert (verdicts == "different").mean() <= 0.06


def test_the_power_is_that_of_simulated_tests():
    studies = (
        simulate_consumers({"A": 5.3, "B": 4.7, "C": 5}, 50, seed, jar=0, ticks=0)
        for seed in range(100)
    )
    found = [
        fit(each.study()).tables["product_differences"]["verdict"][0] == "different"
        for each in studies
    ]
    assert np.mean(found) == pytest.approx(
        chance_of_detection(0.6, 1.43 / 50**0.5, 3, 50), abs=0.12
    )
