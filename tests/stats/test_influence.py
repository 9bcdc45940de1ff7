from dataclasses import replace

import numpy as np
import polars as pl

from dagster_taste.analyses.profiling.model.consensus import leave_one_out
from dagster_taste.analyses.profiling.model.contrasts import reduce_scores
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.kinds.profile.simulator import simulate_profile, sized_design
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.stats.influence import difference_survival, share_survival
from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.studies.fitting import fit as analyse


def test_shifts_are_those_of_the_plain_means_in_a_complete_design():
    simulated = simulate_profile(sized_design(5, 2, 2), ["a"], 0)
    rows = simulated.rows.with_columns(position=pl.lit(None, pl.Int64))
    series = reduce_scores(rows, simulated.settings).attributes[0].series
    _, shift, widening = leave_one_out(series, 2, np.ones(5))
    means = rows.pivot("product", index="panelist", values="score", aggregate_function="mean")
    own = (means["Product 1"] - means["Product 2"]).to_numpy()
    np.testing.assert_allclose(shift[:, 0], (own.sum() - own) / 4 - own.mean(), atol=1e-3)
    np.testing.assert_allclose(widening, np.sqrt(5 / 4), atol=1e-3)


def test_a_difference_that_one_person_carries_names_them():
    pairs = pl.DataFrame({"estimate": [1.0, 3], "lo": [0.2, 2.2], "hi": [1.8, 3.8]}).with_columns(
        margin=0.5, verdict=pl.lit("different")
    )
    shift = np.array([[0.1, 0.1], [-0.4, -0.4], [0.3, 0.3]])
    found = difference_survival(pairs, shift, np.full((3, 2), 1.05), ["Ann", "Bo", "Cy"])
    assert found.select("survives", "depends_on").rows() == [(False, "Bo"), (True, None)]


def test_a_share_that_one_person_carries_names_them():
    tallies = pl.DataFrame({"panelist": list("ABCD"), "successes": [20, 11, 11, 11], "answers": 20})

    def judge(lo, hi):
        return pair_verdict(lo - 0.5, hi - 0.5, 0.05)

    found = share_survival("different", (0.66, 0.55, 0.76), tallies, judge)
    assert found == {"survives": False, "depends_on": "A"}


def test_exact_kinds_agree_with_really_leaving_each_person_out():
    decisive = []
    for simulated in (
        simulate_same_different([["A"], ["B"]], Trial(4, 5), 1),
        *(simulate_forced_choice("triangle", 1.8, Trial(14, 1), seed) for seed in range(10)),
    ):
        study = simulated.study()
        (pair,) = analyse(study).tables["product_differences"].to_dicts()
        for panelist in study.rows["panelist"].unique():
            others = replace(study, rows=study.rows.filter(pl.col("panelist") != panelist))
            changes = analyse(others).tables["product_differences"]["verdict"][0] != pair["verdict"]
            assert changes == (panelist in (pair["depends_on"] or ""))
            decisive.append(changes)
    assert set(decisive) == {True, False}
