"""Lots against a control."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import dagster_taste as taste
from dagster_taste.kinds.difference_from_control.simulator import decision_chances, simulate_lots
from dagster_taste.studies.fitting import fit
from dagster_taste.studies.reading import read_study
from tests.helpers import without_sampler

DFC = {"kind": "difference-from-control", "margin": 1}
GAPS = np.array([-0.4, 0.3, 0.1, -0.2, 0.5, -0.3, 0.0, 0.2, -0.1, -0.1])


def ballots(header="Lot", **lots):
    control = np.arange(10) % 3 + 3.0
    scores = {"Control": control} | {name: control + gaps for name, gaps in lots.items()}
    return pl.DataFrame(
        {"Taster": f"P{n}", header: name, "Off": own[n]}
        for name, own in scores.items()
        for n in range(10)
    )


def test_one_lot_has_a_t_interval_and_a_randomisation_test():
    tables = taste.analyse(ballots(A=3 * GAPS + 0.8), DFC).tables
    test = stats.permutation_test(
        [3 * GAPS + 0.8 - 1], np.mean, permutation_type="samples", alternative="less"
    )
    found = tables["control_comparisons"].select("estimate", "lo", "hi", "p_beyond").row(0)
    assert found[:3] == pytest.approx(
        (0.8, *stats.ttest_1samp(3 * GAPS + 0.8, 0).confidence_interval())
    )
    ties = np.isclose(test.null_distribution, test.statistic).mean()
    assert found[3] == pytest.approx(test.pvalue - ties / 2)
    pair = tables["comparisons"].filter(product_a="A").select("estimate", "lo", "hi")
    assert pair.row(0) == pytest.approx(found[:3])
    decision, reasons, more = tables["lot_decisions"].drop("study", "product").row(0)
    assert (decision, "Off is 0.80 above" in reasons) == ("retest", True)
    # About 25 more ballots would settle it, which is more than two sittings give.
    assert more is None


def test_only_a_profile_minds_a_lower_score_and_no_lot_is_pooled(tmp_path):
    lots = {f"Good {n}": np.roll(GAPS, n) for n in range(6)} | {"High": GAPS + 1.5, "Low": GAPS - 2}
    ballots("Sample", **lots).write_csv(tmp_path / "s.csv")
    either = without_sampler(read_study(tmp_path, given={"control": "Control", "margin": 1})).tables
    higher = fit(read_study(tmp_path, given=DFC)).tables
    rejected = [
        t["lot_decisions"].filter(decision="reject")["product"].to_list() for t in (either, higher)
    ]
    assert rejected == [["High", "Low"], ["High"]]
    assert either["control_comparisons"].filter(product="High")["estimate"].item() == pytest.approx(
        1.5
    )


def test_a_lot_is_compared_with_the_control_of_its_own_day():
    monday, tuesday = ballots(A=GAPS), ballots(B=GAPS).with_columns(pl.col("Off") - 2.5)
    rows = pl.concat(
        [monday.with_columns(Day=pl.lit("Mon")), tuesday.with_columns(Day=pl.lit("Tue"))]
    )
    assert taste.analyse(rows, DFC).tables["lot_decisions"]["decision"].to_list() == ["accept"] * 2


def test_a_control_that_cannot_be_told():
    rows = ballots(A=GAPS).with_columns(pl.col("Lot").replace("Control", "Gold"))
    assert taste.check(rows, DFC).findings["rule"].to_list() == ["missing_control"]
    assert taste.check(rows, DFC | {"control": "Glod"}).blocked
    assert not taste.check(rows, DFC | {"control": "gold"}).blocked


def test_the_shared_bread(shared):
    results = taste.analyse(shared / "data/bread-control")
    reference = pl.read_csv(shared / "reference/bread_control_dunnett.csv")
    found = results.tables["control_comparisons"]
    assert found["estimate"].to_list() == pytest.approx(reference["difference"].to_list())
    assert found["lo"].to_list() == pytest.approx(reference["dunnett_lo"].to_list(), abs=0.15)
    assert results.tables["lot_decisions"]["decision"].to_list() == ["reject", "reject"]
    assert str(results).startswith("Lots: ")


@pytest.mark.parametrize(("difference", "decision"), [(0, "accept"), (2, "reject")])
def test_the_power_is_that_of_simulated_lots(difference, decision):
    studies = (simulate_lots({"A": difference}, 10, seed).study() for seed in range(80))
    seen = np.mean(
        [fit(study).tables["lot_decisions"]["decision"][0] == decision for study in studies]
    )
    assert seen == pytest.approx(
        decision_chances(difference, 1, 2**0.5, 10, 0.9)[decision], abs=0.12
    )
