"""Telling a consumer test from a profile, and each question's type."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.studies.reading import read_study

CASES = Path(__file__).parents[2] / "field-cases"


def ballots(people=12, who="Taster", replicates=1, **ranges):
    rng, size = np.random.default_rng(1), people * 3 * replicates
    return pl.DataFrame(
        {
            who: np.repeat(np.arange(people), 3 * replicates),
            "Rep": np.tile(np.repeat(np.arange(replicates), 3), people),
            "Product": ["Fig", "Plum", "Sloe"] * people * replicates,
            **{name: rng.choice(list(values), size) for name, values in ranges.items()},
        }
    )


NINE, FIVE, TICK = range(1, 10), range(1, 6), (0, 1)


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (ballots(Liking=NINE), "consumer"),
        (ballots(60, Liking=NINE, Sweet=NINE), "consumer"),
        (ballots(who="Consumer", Sweet=NINE), "consumer"),
        (ballots(60, Jammy=TICK, Tart=TICK), "consumer"),
        (ballots(Liking=NINE, Sweet=NINE), None),
        (ballots(Jammy=TICK, Tart=TICK), None),
        (ballots(replicates=2, Liking=NINE, Sweet=NINE), "profile"),
        (ballots(Sweet=NINE, **{"Wine-like": NINE}), "profile"),
    ],
)
def test_it_is_taken_for_one_only_where_that_is_plain(rows, kind):
    checked = taste.check(rows)
    assert checked.kind == kind
    rule = {"consumer": "taken_for_consumers", None: "missing_kind"}.get(kind)
    assert rule is None or rule in checked.findings["rule"]


def test_an_ignored_liking_leaves_a_profile():
    assert taste.check(ballots(Liking=NINE, Sweet=NINE), {"ignore": ["Liking"]}).kind == "profile"


def types(data, **settings):
    return taste.analyse(data, settings).tables["questions"].drop("study", "top_from").rows()


def test_each_question_has_its_own_scale_whatever_the_studys():
    rows = ballots(
        Liking=NINE,
        Sweet=range(-2, 3),
        ThickJAR=FIVE,
        Buy=FIVE,
        Jammy=["yes", "no"],
        Tart=["x", ""],
    )
    assert types(rows, scale=[1, 9]) == [
        ("Liking", "overall liking", 1, 9),
        ("Sweet", "jar", -2, 2),
        ("ThickJAR", "jar", 1, 5),
        ("Buy", "rating", 1, 9),
        ("Jammy", "cata", 0, 1),
        ("Tart", "cata", 0, 1),
    ]
    assert len(taste.check(rows).rows) == 36 * 6


def test_words_and_a_row_for_each_answer():
    assert [row[:2] for row in types(CASES / "answers-in-words")] == [
        ("Liking", "overall liking"),
        ("Sweetness", "jar"),
        ("Would buy", "rating"),
    ]
    wide = ballots(Liking=NINE, Sweet=["too weak", "just right", "too strong"], Jammy=["yes", "no"])
    long = wide.unpivot(index=["Taster", "Rep", "Product"])
    assert types(long) == types(wide)


def test_terms_in_one_cell_need_no_setting():
    case = CASES / "ticks-in-one-cell"
    assert read_study(case / "data.csv").rows.equals(read_study(case).rows)


def test_the_ideal_is_shown_and_compared_with_none():
    tables = taste.analyse(CASES / "ideal-as-product").tables
    ideal = tables["product_means"].filter(product="Ideal")
    assert (ideal["raw_mean"].count(), ideal["estimate"].count()) == (2, 0)
    assert "Ideal" not in tables["comparisons"]["product_a"]


def test_straight_lines_and_copies_are_findings():
    rows = ballots(40, Liking=NINE, A=NINE, B=NINE, C=NINE)
    straight = rows.with_columns(
        pl.when(pl.col("Taster") == 0).then(5).otherwise(name).alias(name)
        for name in rows.columns[3:]
    )
    copy = rows.filter(Taster=1).with_columns(Taster=pl.lit(99, pl.Int64))
    assert {"straight_lining", "copied_ballots"} <= set(
        taste.check(pl.concat([straight, copy])).findings["rule"]
    )


def test_ranks_are_not_taken_for_positions():
    rows = ballots(40, Liking=NINE).with_columns(
        Rank=(-pl.col("Liking")).rank("ordinal").over("Taster")
    )
    assert taste.check(rows).findings["rule"].to_list()[-1] == "ambiguous_column"
