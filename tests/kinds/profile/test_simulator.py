import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal
from scipy import stats

from dagster_taste.cli import main
from dagster_taste.kinds.profile.simulator import (
    SERVING,
    Breaks,
    Variation,
    simulate_profile,
    sized_design,
)
from dagster_taste.studies.reading import read_study

CLEAN = Path(__file__).parents[2] / "cases" / "clean.csv"
ONLY_NOISE = Variation(0, 1, 0, 0, 0, 0, 0, 0, 0)


def test_broken_assumptions_show_in_the_errors():
    def errors(breaks):
        rows = simulate_profile(
            sized_design(500, 6, 2), ["a", "b"], 0, variation=ONLY_NOISE, breaks=breaks
        ).rows
        return rows["score"].to_numpy().reshape(-1, 2) - 5

    assert errors(Breaks()).std() == pytest.approx(1, abs=0.03)
    assert stats.kurtosis(errors(Breaks(heavy_tails=True)).ravel()) > 2
    assert np.corrcoef(errors(Breaks(correlation=0.4)).T)[0, 1] == pytest.approx(0.4, abs=0.04)
    assert len(errors(Breaks(dropped=0.25))) == pytest.approx(4500, rel=0.03)
    assert set(errors(Breaks(whole_numbers=True, heavy_tails=True)).ravel()) <= set(range(-5, 6))


def test_scores_follow_the_stated_truth():
    variation = Variation(noise=0.01, disagreement=0, level=0, sitting=0, order=0, per_attribute=0)
    simulated = simulate_profile(
        sized_design(6, 4, 1), ["a", "b"], 0, variation=variation, faults=("narrow",)
    )
    rows = simulated.rows.join(simulated.truth["panelists"], on="panelist").join(
        simulated.truth["products"], on=["attribute", "product"]
    )
    np.testing.assert_allclose(rows["score"], 5 + rows["scale_use"] * rows["effect"], atol=0.05)


def test_true_discrimination_is_signal_over_error_as_written():
    variation = Variation(disagreement=0, order=0, scale_use=0, log_noise=0, per_attribute=0)
    faults = "narrow", "noisy", "wide", "reversed"
    simulated = simulate_profile(
        sized_design(12, 6, 1), list("abcdefgh"), 0, variation=variation, faults=faults
    )
    true = dict(simulated.truth["panelists"].select("fault", "discrimination").rows())
    expected = {None: 1, "narrow": 0.3, "noisy": 1 / 2.2, "wide": 1}
    assert true.pop("reversed") < 0.7
    assert true == pytest.approx(expected, abs=0.01)


def test_the_command_copies_a_design_and_never_overwrites(tmp_path):
    command = ["simulate", str(tmp_path / "twin"), "--like", str(CLEAN), "--fault", "noisy"]
    assert CliRunner().invoke(main, command).exit_code == 0
    twin, original = read_study(tmp_path / "twin"), read_study(CLEAN)
    cells = [*SERVING, "attribute"]
    assert_frame_equal(twin.rows.select(cells), original.rows.select(cells), check_row_order=False)
    assert twin.findings == ()
    truth = pl.DataFrame(json.loads((tmp_path / "twin/truth.json").read_text())["panelists"])
    assert truth["fault"].drop_nulls().to_list() == ["noisy"]
    again = CliRunner().invoke(main, command)
    assert (again.exit_code, "not empty" in again.output) == (2, True)


def test_a_rough_panel_has_taints_that_only_some_perceive(tmp_path):
    command = ["simulate", str(tmp_path / "rough"), "--rough", "--panelists", "200"]
    assert CliRunner().invoke(main, command).exit_code == 0
    rows, truth = (
        read_study(tmp_path / "rough").rows,
        json.loads((tmp_path / "rough/truth.json").read_text()),
    )
    assert 0.2 < (rows["score"] == 0).mean() < 0.4
    assert np.mean([len(row["unperceived"]) for row in truth["panelists"]]) == pytest.approx(
        2, abs=0.25
    )
    raw = rows.group_by("attribute", "product").agg(pl.mean("score"))
    means = raw.join(pl.DataFrame(truth["products"]), on=["attribute", "product"])
    np.testing.assert_allclose(means["score"], means["mean"], atol=0.2)
    assert means.filter(pl.col("attribute") > "Attribute 07", pl.col("mean") > 1).height == 3
