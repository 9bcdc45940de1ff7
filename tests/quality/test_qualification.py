"""Hits, false alarms and confusions, against hand counts and the shared reference."""

import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.analyses.history.known_answers import known_answer_history
from dagster_taste.studies.reading import read_study
from tests.helpers import offered, without_sampler

COUNTS = ["spikes", "hits", "controls", "false_alarms"]
BALLOTS = """Judge,Session,Product,Sweet,Burnt,Smoky,Stale
Ann,before,Plain,4,,,1
Ann,before,B,5,2,,
Ann,before,S,4,2,,1
Ann,after,Plain,5,1,1,
Ann,after,B,4,,,
Ann,after,S,5,,3,
"""
SPIKES = {"blank": 0, "control": "plain", "spikes": {"B": "Burnt", "S": "Smo*"}}


@pytest.fixture
def counted(tmp_path):
    def counted(lab=None, **given):
        (tmp_path / "s.csv").write_text(BALLOTS)
        study = read_study(tmp_path, lab, given)
        assert not study.blocked, study.errors
        return without_sampler(study).tables

    return counted


def test_counts_by_person_defect_and_sitting(counted):
    tables = counted(**SPIKES)
    assert tables["panelist_qualification"].select(COUNTS).rows() == [(4, 2, 2, 1)]
    assert tables["defect_counts"].select("attribute", *COUNTS).rows() == [
        ("Burnt", 2, 1, 2, 1),
        ("Smoky", 2, 1, 2, 1),
    ]
    assert tables["sitting_counts"].select("session", *COUNTS).rows() == [
        ("before", 2, 1, 1, 0),
        ("after", 2, 1, 1, 1),
    ]
    assert set(tables["confusions"].drop("panelist").rows()) == {
        ("Burnt", None, 1),
        ("Smoky", "Burnt", 1),
    }
    assert tables["lot_decisions"].is_empty()


def test_targets_count_and_zeros_do_not_swamp_them(counted):
    targets = [
        {"product": "S", "attribute": "Smoky", "range": [1, 2]},
        {"product": "B", "attribute": "Sweet", "range": 5},
        {"product": "*", "attribute": "Stale", "range": [0, 0]},
    ]
    people = counted(**SPIKES, target=targets)["panelist_qualification"]
    assert people.select(COUNTS).rows() == [(6, 2, 2, 2)]


def test_a_labs_spikes_need_not_be_served_but_a_studys_must(counted, tmp_path):
    lab = SPIKES | {"spikes": SPIKES["spikes"] | {"R": "Rancid"}}
    assert counted(lab)["panelist_qualification"]["spikes"].to_list() == [4]
    assert '"R"' in read_study(tmp_path, given=lab).errors[0].message
    assert counted({"control": "Gold"}) == {}


def test_empty_cells_for_misses_do_not_pass_everybody(tmp_path):
    (tmp_path / "s.csv").write_text(BALLOTS)
    (error,) = read_study(tmp_path, given=SPIKES | {"blank": None}).errors
    assert offered(error)[0] == {"blank": 0}


def screening(right, wrong, **settings):
    samples = ["Oat", "Soy"] * 20
    answers = [s.lower() if n < right else "Rice" for n, s in enumerate(samples[: right + wrong])]
    rows = pl.DataFrame({"Recruit": "Ann", "Served": samples[: len(answers)], "Named": answers})
    return taste.analyse(rows, {"kind": "identification", **settings}).tables


@pytest.mark.parametrize(
    ("right", "wrong", "verdicts"),
    [
        (7, 3, ("qualified", "ok")),
        (13, 7, ("borderline", "watch")),
        (21, 19, ("not qualified", "flag")),
    ],
)
def test_a_screening_is_scored_the_same_way(right, wrong, verdicts):
    tables = screening(right, wrong)
    names = ("panelist_qualification", "panelist_performance")
    assert tuple(tables[name]["verdict"].item() for name in names) == verdicts
    assert tables["confusions"].filter(named="Rice")["n"].sum() == wrong


def test_the_pass_mark_is_a_setting_and_is_stored():
    tables = screening(21, 19, limits={"hit_rate": 0.5})
    assert tables["panelist_qualification"]["verdict"].item() == "qualified"
    assert tables["limits"].filter(name="hit_rate")["value"].item() == 0.5


def test_the_shared_training_round(shared, tmp_path):
    results = taste.analyse(shared / "data/defect-training")
    reference = pl.read_csv(shared / "reference/defect_training.csv")
    assert results.tables["panelist_qualification"].select(reference.columns).equals(reference)
    flagged = dict(
        results.tables["panelist_performance"]
        .filter(verdict="flag")
        .select("panelist", "reasons")
        .rows()
    )
    assert set(flagged) == {"T04", "T09", "T12"}
    assert "8 of 40 spikes" in flagged["T04"]
    assert ("26 of 32 clean controls" in flagged["T09"], "Missed" in flagged["T09"]) == (
        True,
        False,
    )
    page = (results.write_report(tmp_path / "report").parent / "panelists/T12.html").read_text()
    assert "Cardboard and Sunstruck references side by side" in page
    assert "use more of the scale" not in page


def test_a_decline_alerts_until_it_is_over_and_progress_shows():
    hits = {
        "Steady": [34, 31, 35, 32, 33],
        "Slips": [35, 36, 20, 22, 35],
        "Learns": [18, 34, 35, 33, 34],
    }
    rows = pl.DataFrame(
        {
            "study": str(n),
            "date": n,
            "panelist": who,
            "spikes": 40,
            "hits": own[n],
            "controls": 30,
            "false_alarms": 20 if (who, n) == ("Learns", 4) else 2,
        }
        for n in range(5)
        for who, own in hits.items()
    )
    history = pl.DataFrame(known_answer_history(rows))
    assert history.drop_nulls("alert").select("panelist", "date").rows() == [
        ("Slips", 2),
        ("Slips", 3),
        ("Learns", 4),
    ]
    assert history.drop_nulls("progress").select("panelist", "progress").rows() == [
        ("Learns", "Gets 85% of the known answers right, up from 45%.")
    ]
