"""Studies whose shape could turn a verdict round."""

import numpy as np
import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.api import _validated
from dagster_taste.reading.sessions import in_time_order
from tests.helpers import without_sampler

PEOPLE = [f"P{n:02}" for n in range(1, 11)]
SPIKES = {
    "scale": [0, 3],
    "blank": 0,
    "control": "Plain",
    "spikes": {"Card": "Cardboard", "Sun": "Sunstruck"},
}
LOTS = {"kind": "difference-from-control", "margin": 1}
AGEING = {"scale": [0, 10], "margin": 1}


def frame(header, rows):
    return pl.DataFrame(rows, header.split(), orient="row", infer_schema_length=None)


def scored(header, means):
    """Everybody scores each row, whose last value is the true mean."""
    rng = np.random.default_rng(1)
    rows = [
        (p, *row[:-1], round(abs(rng.normal(row[-1], 0.4)), 1)) for p in PEOPLE for row in means
    ]
    return frame(f"Panelist {header}", rows)


def tallied(rows, settings):
    return without_sampler(_validated(rows, settings)[1][0]).tables


def rules(rows, settings):
    return taste.check(rows, settings).findings["rule"].to_list()


def sitting(who, session, finds):
    mark = 2 if finds else None
    return [
        (who, session, "Plain", None, None),
        (who, session, "Card", mark, None),
        (who, session, "Sun", None, mark),
    ]


def training(rows):
    return frame("Panelist Session Product Cardboard Sunstruck", rows)


def test_finding_nothing_is_no_absence():
    rows = training([r for p in PEOPLE[:4] for s in (1, 2, 3) for r in sitting(p, s, p != "P01")])
    people = tallied(rows, SPIKES)["panelist_qualification"]
    assert people.select("spikes", "hits", "verdict").row(0) == (6, 0, "not qualified")
    assert "empty_sitting" in rules(rows, SPIKES)


def test_nobody_qualifies_on_controls_alone():
    rows = training(
        [
            r
            for p in PEOPLE[:4]
            for s in (1, 2)
            for r in sitting(p, s, True)[: 1 if p == "P01" else 3]
        ]
    )
    assert tallied(rows, SPIKES)["panelist_qualification"]["verdict"][0] == "borderline"


def test_a_defect_that_a_long_file_does_not_list_is_missed():
    rows = [
        (p, s, product, defect if p != "P01" or s == 1 else "Sunstruck", score)
        for p in PEOPLE[:4]
        for s in (1, 2, 3)
        for product, defect, score in (
            ("Plain", "Cardboard", 0),
            ("Card", "Cardboard", 2),
            ("Sun", "Sunstruck", 2),
        )
    ]
    people = tallied(frame("Panelist Session Product Attribute Score", rows), SPIKES)[
        "panelist_qualification"
    ]
    assert people.select("spikes", "hits").row(0) == (6, 4)


@pytest.mark.parametrize(
    "sessions",
    [["1", "2", "10"], ["before", "week 2", "after"], ["30/1/2026", "2/2/2026", "1/3/2026"]],
)
def test_sittings_are_put_in_order_of_time(sessions):
    assert in_time_order(sessions[::-1]) == sessions


def test_a_late_product_is_measured_from_the_control():
    rows = scored(
        "Product Day Stale", [("Fresh", 0, 1), *(("Paper", day, 4) for day in (30, 60, 90))]
    )
    life = tallied(rows, AGEING | {"control": "Fresh"})["shelf_life"].row(0, named=True)
    assert life["first_time"] == 0
    assert life["hi"] < 30


def test_the_cells_name_the_unit():
    rows = scored("Product Day Stale", [("Paper", f"{n} weeks", 1 + n / 4) for n in (0, 4, 8)])
    assert tallied(rows, AGEING)["shelf_life"]["unit"][0] == "Week"


@pytest.mark.parametrize(
    ("header", "ages", "rule"),
    [
        ("Day", ["after 7 days", "after 9 days", "after 2 months"], "not_a_time"),
        ("Week", [14, 15, 16], "unnamed_factor"),
    ],
)
def test_doubtful_ages_stop_the_study(header, ages, rule):
    rows = scored(f"Product {header} Stale", [(name, age, 2) for name in "AB" for age in ages])
    assert rule in rules(rows, AGEING)


def decisions(rows, settings=LOTS):
    return dict(
        taste.analyse(rows, settings).tables["lot_decisions"].select("product", "decision").rows()
    )


def test_each_sitting_has_its_own_control():
    rows = scored(
        "Session Lot Difference",
        [(1, "Control", 4), (1, "A", 4), (2, "Blind control", 1), (2, "B", 4)],
    )
    assert decisions(rows) == {"A": "accept", "B": "reject"}


def test_unlike_controls_are_not_averaged():
    rows = scored("Lot Difference", [("Control milk", 1), ("A", 3), ("Control cream", 4), ("B", 4)])
    assert "unlike_controls" in rules(rows, LOTS | {"control": "Control*"})


def test_one_bad_day_does_not_pass_on_average():
    days = [
        (d, *lot) for d in range(1, 6) for lot in (("Control", 1), ("Line", 4 if d == 5 else 1))
    ]
    assert decisions(scored("Session Lot Difference", days)) == {"Line": "retest"}


def test_a_lot_far_below_the_control_is_not_accepted():
    assert decisions(scored("Lot Difference", [("Control", 5), ("A", 2)])) == {"A": "retest"}


def screening(answers):
    return frame(
        "Recruit Sample Answer", [(p, *each) for p in PEOPLE[:3] for each in answers.items()]
    )


def test_a_gap_in_the_key_fails_nobody():
    rows = screening({"101": "Sweet", "202": "Sour", "505": "Water"})
    settings = {"kind": "identification", "control": "505", "spikes": {"101": "Sweet"}}
    assert rules(rows, settings) == ["unknown_answer"]
    settings["spikes"]["202"] = "Sour"
    people = taste.analyse(rows, settings).tables["panelist_qualification"]
    assert people.select("hit_rate", "false_alarm_rate").unique().rows() == [(1, 0)]
