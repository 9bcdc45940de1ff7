"""Training priorities and slips of the pen."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from dagster_taste import analyse
from dagster_taste.analyses.profiling.priorities import from_known_answers, ranked
from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.analyses.profiling.slips import with_slips_mended
from dagster_taste.kinds.profile.simulator import REALISTIC, simulate_profile, sized_design
from dagster_taste.planning.simulated import numbered
from dagster_taste.studies.fitting import fit

SCORE = pl.col("score")


def slips(rows, step):
    mended = with_slips_mended(rows, dict.fromkeys(rows["attribute"], step))
    return mended.filter(pl.col("mended") != SCORE)


def test_an_attribute_that_a_third_miss_is_one_item_and_a_poor_person_another():
    effects = np.random.default_rng(0).normal(0, 1, (6, 8))
    effects[:, 0] = np.linspace(-3, 3, 6)
    simulated = simulate_profile(sized_design(12, 6, 3), numbered("A", 8), 0, effects=effects)
    scatter = pl.Series(np.random.default_rng(1).normal(5, 1, simulated.rows.height))
    lost = ((pl.col("attribute") == "A1") & (pl.col("panelist") <= "P05")) | (
        pl.col("panelist") == "P12"
    )
    rows = simulated.rows.with_columns(score=pl.when(lost).then(scatter).otherwise(SCORE))
    items = fit(replace(simulated.study(), rows=rows)).tables["training_priorities"]
    assert items["rank"].to_list() == list(range(1, len(items) + 1))
    assert items["gain"].is_sorted(descending=True)
    first = items.head(2).select("panelist", "attribute", "problem").rows()
    assert set(first) == {(None, "A1", "misses"), ("P12", None, "misses")}
    assert items.filter(attribute="A1", problem="misses").height == 1


def test_known_answers_say_what_to_train():
    defects = pl.DataFrame(
        {"panelist": who, "attribute": name, "spikes": 4, "hits": hits, "hit_rate": hits / 4}
        for name, own in {"Musty": (0, 1, 4, 4), "Rancid": (4, 4, 1, 4)}.items()
        for who, hits in zip("ABCD", own, strict=True)
    )
    people = defects.group_by("panelist", maintain_order=True).agg(pl.sum("hits"))
    people = people.with_columns(
        controls=4, false_alarms=pl.Series([0, 0, 0, 2]), verdict=pl.lit("not qualified")
    ).with_columns(false_alarm_rate=pl.col("false_alarms") / 4)
    items = ranked(from_known_answers(people, defects, Limits()))
    assert items.select("panelist", "attribute", "problem").rows() == [
        (None, "Musty", "misses"),
        ("C", None, "misses"),
        ("D", None, "false alarms"),
    ]
    assert "Start with Rancid" in items["advice"][1]


def test_a_slip_is_reported_with_its_place_and_not_held_against_the_person(tmp_path):
    effects = np.random.default_rng(0).normal(0, 0.8, (4, 8))
    effects[:, 0] = [-2, -0.5, 0.5, 2]
    simulated = simulate_profile(sized_design(10, 4, 2), numbered("A", 8), 0, effects=effects)
    wide = simulated.rows.with_columns(SCORE.round(1).clip(0, 10)).pivot(
        "attribute", index=["panelist", "session", "product"], values="score"
    )
    row = wide.with_row_index().filter(panelist="P03", product="Product 1")["index"][0]
    wide[row, "A1"] = 9.2
    wide.write_csv(tmp_path / "ballots.csv")
    results = analyse(tmp_path / "ballots.csv", settings={"scale": [0, 10]})
    (slip,) = (
        results.tables["findings"].filter(pl.col("message").str.contains("P03 gave")).to_dicts()
    )
    assert (slip["source_file"], slip["source_row"]) == ("ballots.csv", row + 2)
    assert "9.2 on A1, perhaps for 2.9" in slip["message"]
    own = results.tables["panelist_attributes"].filter(panelist="P03", attribute="A1")
    assert (own["problem"].item(), own["scale_use"].item() > 0.6) == (None, True)
    assert 9.2 in results.tables["scores"].filter(panelist="P03", attribute="A1")["score"]
    assert str(results).startswith(("Training:", "Panel:"))


@pytest.mark.parametrize("seed", range(5))
def test_faults_are_not_taken_for_slips(seed):
    faults = "reversed", "blind", "random", "wide"
    design, attributes = sized_design(12, 6, 2), numbered("A", 12)
    rows = simulate_profile(design, attributes, seed, breaks=REALISTIC, faults=faults).rows
    assert len(slips(rows, 1.0)) <= 1


def test_noticing_a_rare_note_is_no_slip():
    rows = simulate_profile(sized_design(12, 6, 2), ["a"], 0).rows
    assert slips(rows.with_columns(score=6.1 * (pl.int_range(pl.len()) == 7)), 0.1).is_empty()


@pytest.mark.parametrize(("people", "backwards"), [(12, 4), (4, 1), (6, 1)])
def test_a_reversal_that_cancels_the_panels_means_is_still_named(people, backwards):
    effects = np.random.default_rng(0).normal(0, 1.5, (6, 6))
    effects[:, 0] = np.linspace(-3.5, 3.5, 6)
    design, faults = sized_design(people, 6, 2), ("reversed",) * backwards
    simulated = simulate_profile(design, numbered("A", 6), 0, effects=effects, faults=faults)
    tables = fit(simulated.study()).tables
    named = tables["panelist_attributes"].filter(problem="reversed", attribute="A1")
    assert set(named["panelist"]) == set(
        simulated.truth["panelists"].drop_nulls("fault")["panelist"]
    )
    assert named["scale_use"].is_between(-1.5, -0.5).all()
    assert tables["training_priorities"]["attribute"][0] == "A1"
