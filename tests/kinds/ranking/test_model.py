"""Rankings, against the shared references, the paired model and a simulated truth."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import dagster_taste as taste
from dagster_taste.kinds.ranking.simulator import simulate_rankings
from dagster_taste.studies.fitting import fit
from tests.helpers import without_sampler

CASES = Path(__file__).parents[2] / "field-cases"
ACROSS = {"kind": "ranking", "columns": {"panelist": "(row)"}, "layout": {"headers": "{product}"}}
WORTHS = {"A": 1.0, "B": 0.4, "C": -0.4, "D": -1.0}


def test_the_salad_meets_its_references(shared):
    results = taste.analyse(shared / "data/salad")
    friedman, worths = (
        pl.read_csv(shared / f"reference/salad_{n}.csv") for n in ("friedman", "plackett_luce")
    )
    np.testing.assert_allclose(
        results.tables["ranking_tests"]["chi2", "df", "p"], friedman["chi2", "df", "p"], 1e-6
    )
    found = results.tables["preference_worths"].sort("product")
    np.testing.assert_allclose(found["worth"], worths["log_worth"], atol=0.15)
    assert str(results).startswith("Products: B is ranked first.")


def test_two_products_give_the_paired_models_answer():
    said = ["A"] * 27 + ["B"] * 13
    ranks = pl.DataFrame({name: [1 if s == name else 2 for s in said] for name in "AB"})
    columns = ["estimate", "lo", "hi", "probability"]
    ranked = taste.analyse(ranks, ACROSS).tables["product_differences"]
    paired = taste.analyse(pl.DataFrame({"choice": said})).tables["product_differences"]
    np.testing.assert_allclose(ranked[columns], paired[columns], atol=0.02)


def test_friedman_with_ties_and_agreement():
    study = simulate_rankings(WORTHS, 20, 1).study()
    rows = study.rows.with_columns(pl.col("score").clip(1, 3))
    tables = without_sampler(type(study)("s", "ranking", study.settings, rows)).tables
    table = rows.pivot("product", index="panelist", values="score").select(list(WORTHS)).to_numpy()
    assert tables["ranking_tests"].select("chi2", "p").row(0) == pytest.approx(
        stats.friedmanchisquare(*table.T)
    )
    others = stats.rankdata(table[1:], axis=1).mean(axis=0)
    assert tables["ranking_agreement"]["agreement"][0] == pytest.approx(
        stats.spearmanr(table[0], others)[0]
    )


@pytest.mark.parametrize(("ranked", "last"), [(3, 3), (4, 3), (4, 2)])
def test_partial_rankings_recover_the_worths(ranked, last):
    study = simulate_rankings(WORTHS, 800 * (4 if last == 2 else 1), 1, ranked=ranked).study()
    rows = study.rows.with_columns(pl.col("score").clip(1, last))
    worths = fit(type(study)("s", "ranking", study.settings, rows)).tables["preference_worths"]
    assert dict(worths.select("product", "worth").rows()) == pytest.approx(WORTHS, abs=0.2)


def test_ties_for_last_place_count_unless_the_ballot_asked_for_favourites():
    ranks = pl.DataFrame([(1, 2, 2)] * 36 + [(1, 2, 3)] * 4, list("ABC"), orient="row")
    tied, unranked = (
        taste.analyse(ranks, ACROSS | more).tables["product_differences"]["estimate"][-1]
        for more in ({}, {"blank": 3})
    )
    assert tied == pytest.approx(22 / 40, abs=0.04)
    assert unranked > 0.7


def test_two_camps_are_not_taken_for_an_order():
    results = fit(simulate_rankings(dict.fromkeys("ABCDE", 0), 400, 1, camps=3).study())
    assert [finding.rule for finding in results.findings] == ["divided_rankings"]
    assert results.tables["product_differences"]["estimate"].to_list() == pytest.approx(
        [0.5] * 10, abs=0.08
    )


def test_a_persons_repeats_are_not_more_people():
    once = simulate_rankings(WORTHS, 30, 1).rows.select("panelist", "product", "score")
    again = pl.concat(once.with_columns(replicate=n) for n in range(4))
    widths = [
        taste.analyse(rows, {"kind": "ranking"})
        .tables["preference_worths"]
        .select((pl.col("worth_hi") - pl.col("worth_lo")).mean())
        .item()
        for rows in (once, again)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_several_criteria_as_best_and_worst_of_three():
    rows = pl.DataFrame(
        {"id": range(12), "A": "Fig", "B": "Plum", "C": "Sloe"}
        | {"overall_best": "A", "overall_worst": "Sloe", "crunch_pos": "3", "crunch_neg": "a"}
    )
    results = taste.analyse(rows, {"columns": {"panelist": "id", "products": list("ABC")}})
    ranks = results.tables["product_means"].select("attribute", "product", "raw_mean").rows()
    assert ranks == [
        (a, p, r)
        for a, own in (("overall", (1, 2, 3)), ("crunch", (3, 2, 1)))
        for p, r in zip(("Fig", "Plum", "Sloe"), own, strict=True)
    ]
    assert "Sloe is ranked first on crunch." in str(results)
    # Less crunch may be why Fig wins.
    assert "behind" not in str(results)


def test_ranks_are_known_without_a_setting():
    assert taste.check(CASES / "ranks/data.csv").kind == "ranking"
    rows = simulate_rankings(WORTHS, 12, 1).rows.select("panelist", "product", Rank="score")
    checked = taste.check(rows)
    assert (checked.kind, checked.rows["score"].equals(rows["Rank"])) == ("ranking", True)


def test_favourites_only_are_not_taken_for_incomplete_blocks():
    rows = simulate_rankings(WORTHS, 80, 1).rows.pivot("product", index="panelist", values="score")
    top = rows.select(pl.when(pl.col(name) <= 2).then(name) for name in WORTHS)
    assert "blank = 4" in taste.check(top, ACROSS).findings["message"][0]
    assert len(taste.check(top, ACROSS | {"blank": 4}).rows) == 320


@pytest.mark.parametrize(("ranks", "rule"), [([1, 2, 7], "off_scale"), ([2, 3, 3], "not_a_rank")])
def test_what_is_no_ranking(ranks, rule):
    rows = pl.DataFrame([[1, 2, 3]] * 5 + [[2, 1, 3], ranks], list("ABC"), orient="row")
    assert taste.check(rows, ACROSS).findings.filter(severity="error")["rule"].to_list() == [rule]
