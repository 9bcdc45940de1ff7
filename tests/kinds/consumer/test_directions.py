"""Ballots that could name the wrong winner, or the wrong complaint."""

import numpy as np
import polars as pl
import pytest

import dagster_taste as taste
from tests.helpers import offered

PEOPLE = 40


def drawn(means, top=9, sd=1.0):
    noise = np.random.default_rng(1).normal(0, sd, 3 * PEOPLE)
    return np.clip(np.round(np.tile(means, PEOPLE) + noise), 1, top).astype(int)


LIKING, SWEET = drawn((7.5, 5.5, 3.5)), drawn((3, 3, 4.2), 5, 0.6)
RANKS = np.tile([1, 2, 3], PEOPLE)


def ballots(**answers):
    who = {
        "Respondent": np.repeat(np.arange(PEOPLE), 3),
        "Product": ["Good", "Mid", "Bad"] * PEOPLE,
    }
    return pl.DataFrame(who | answers)


def errors(rows, settings=None):
    return taste.check(rows, settings).findings.filter(severity="error")


def complaint(rows, settings=None):
    penalties = taste.analyse(rows, settings).tables["jar_penalties"].filter(product="Bad")
    return penalties.sort("share")["direction"][-1]


@pytest.mark.parametrize("stray", [0, 6, 9])
def test_a_stray_cell_does_not_move_just_right(stray):
    assert (
        complaint(ballots(Liking=LIKING, Sweet_JAR=SWEET), {"scales": {"*": [1, 9]}}) == "too much"
    )
    assert errors(ballots(Liking=LIKING, Sweet_JAR=[stray, *SWEET[1:]]))[
        "source_row"
    ].to_list() == [2]


@pytest.mark.parametrize(
    "answers",
    [
        {"Salt_JAR": drawn((3, 3, 2), 3, 0.5)},
        {"Salt_JAR": drawn((2, 2, 2.4), 3, 0.4), "Sweet_JAR": SWEET},
    ],
)
def test_a_doubtful_middle_stops_the_study(answers):
    assert errors(ballots(Liking=LIKING, **answers))["rule"].to_list() == ["ambiguous_scale"]


@pytest.mark.parametrize(
    ("name", "less", "more"),
    [
        ("Softness", "Too hard", "Too soft"),
        ("Bite", "Not crunchy enough", "Too crunchy"),
        ("Sweetness", "Too sour", "Too sweet"),
    ],
)
def test_words_take_their_side_from_the_question(name, less, more):
    words = [[less, "Just right", more][np.sign(x - 3) + 1] for x in SWEET]
    assert complaint(ballots(Liking=LIKING, **{name: words})) == "too much"


@pytest.mark.parametrize("whole", ["Overall", "How much do you like this sample?"])
def test_the_whole_product_decides(whole):
    assert "Good is liked best" in str(
        taste.analyse(
            ballots(**{"Overall aroma liking": 10 - LIKING, whole: LIKING}), {"reversed": []}
        )
    )


@pytest.mark.parametrize(
    "answers", [{"Liking (1 = like extremely)": 10 - LIKING}, {"Points (3 = best)": 4 - RANKS}]
)
def test_a_reversed_scale_is_asked_about_and_turned_round(answers):
    rows = ballots(**answers)
    (finding,) = errors(rows).to_dicts()
    study = taste.check(rows, offered(type("Finding", (), finding))[0])
    assert study.rows["score"].to_list() == (LIKING if study.kind == "consumer" else RANKS).tolist()


def test_tied_ranks_are_not_taken_for_liking():
    tied = np.where((np.arange(3 * PEOPLE) % 9 == 2), 2, RANKS)
    assert errors(ballots(Preference=tied))["rule"].to_list() == ["missing_kind"]
    assert errors(ballots(Preference=RANKS).filter(pl.col("Preference") < 3))["rule"].to_list() == [
        "missing_kind"
    ]
