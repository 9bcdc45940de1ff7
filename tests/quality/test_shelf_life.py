"""Products that age."""

import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.kinds.profile.quality_simulator import simulate_storage
from dagster_taste.studies.reading import read_study
from tests.helpers import offered, without_sampler

CHANGES = {
    "Foil": {"Stale": lambda day: 0.0, "Crisp": lambda day: 0.0},
    "Paper": {"Stale": lambda day: day / 60, "Crisp": lambda day: -day / 20},
}
DAYS = [0, 15, 30, 45, 60]


@pytest.fixture(scope="module")
def ballots():
    rows = simulate_storage(CHANGES, DAYS, 12, 1, noise=0.5).rows
    return rows.select("panelist", "product", "attribute", "score", Day="time")


def test_intervals_cover_the_truth():
    covered = []
    for seed in range(25):
        lives = without_sampler(simulate_storage(CHANGES, DAYS, 10, seed).study()).tables[
            "shelf_life"
        ]
        foil, paper = lives.to_dicts()
        covered.append(foil["estimate"] is None and paper["lo"] < 20 < (paper["hi"] or DAYS[-1]))
    assert sum(covered) >= 22


def test_from_a_file_to_a_shelf_life_with_no_ageing_in_the_noise(ballots):
    results = taste.analyse(ballots, {"margin": 1})
    tables = results.tables
    life = tables["shelf_life"].filter(product="Paper").row(0, named=True)
    assert (life["attribute"], life["estimate"]) == ("Crisp", pytest.approx(20, abs=6))
    trend = tables["product_trends"].filter(product="Paper", attribute="Crisp")
    assert trend["time"].to_list() == DAYS
    assert trend["estimate"].to_list() == pytest.approx([-day / 20 for day in DAYS], abs=0.5)
    assert tables["panelist_attributes"]["noise"].median() < 0.7
    assert str(results).startswith("Shelf life: ")
    assert results.chart("Change since the first tasting", attribute="Stale").to_dict()["datasets"]


def test_ageing_that_is_filed_as_sessions_is_said_first(ballots):
    results = taste.analyse(ballots.rename({"Day": "Session"}), {"margin": 0.5})
    change = results.tables["product_changes"].drop("study").row(0)
    assert change == ("Paper", "Crisp", "0", "60", pytest.approx(-3, abs=0.6))
    assert "Foil" not in results.tables["product_changes"]["product"]
    assert str(results).startswith("Changes: No: Paper changed between sessions.")


@pytest.mark.parametrize("written", ["Day {}", "{} days", "D{}"])
def test_ages_as_people_write_them(ballots, written):
    rows = ballots.with_columns(pl.format(written, pl.col("Day").cast(int)).alias("Day"))
    assert taste.check(rows).rows["time"].equals(ballots["Day"])


def test_weeks_among_days_are_not_days(ballots):
    day = pl.format("{} days", pl.col("Day").cast(int)).replace("15 days", "2 weeks")
    assert "not_a_time" in taste.check(ballots.with_columns(Day=day)).findings["rule"]


def test_days_that_count_from_one_may_be_sittings(ballots, tmp_path):
    ballots.with_columns(pl.col("Day").rank("dense")).write_csv(tmp_path / "s.csv")
    options = offered(read_study(tmp_path).errors[0])
    assert [read_study(tmp_path, given=each).rows["time"].count() > 0 for each in options] == [
        False,
        True,
    ]
