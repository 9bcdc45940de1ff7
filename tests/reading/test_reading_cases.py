"""Small studies that must be read rightly, or stop. No offer may pass with other rows."""

import csv
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dagster_taste as taste
from dagster_taste.studies.settings import merged
from tests.helpers import CLEAN

TESTS = Path(__file__).parents[1]


def expected(folder):
    text = (TESTS / folder / "expected.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def outcomes(data, given=None, depth=3):
    """Where each chain of offers ends, that of the first offers first."""
    checked = taste.check(data, given)
    if not (checked.blocked and checked.offers and depth):
        return [checked]
    return [
        end
        for offer in checked.offers
        for end in outcomes(data, merged(given or {}, offer), depth - 1)
    ]


def figures(checked):
    rows = checked.rows
    return {
        "kind": checked.kind,
        "rows": len(rows),
        "sum": round(rows["score"].sum(), 2) if "score" in rows else None,
        "panelists": rows["panelist"].n_unique(),
        "products": rows["product"].n_unique() if "product" in rows else None,
    }


def errors(checked):
    return "\n".join(checked.findings.filter(severity="error")["message"])


@pytest.mark.parametrize("case", expected("reading-cases"), ids=lambda case: case["case"])
def test_each_case_has_its_outcome(case):
    path, outcome = TESTS / "reading-cases" / case["case"], case["outcome"]
    if outcome == "stops":
        assert case["shows"] in errors(taste.check(path)).lower()
        return
    ends = outcomes(path, depth=0 if outcome == "read" else 3)
    assert outcome == "asks" or not ends[0].blocked, errors(ends[0])
    for found in (figures(end) for end in ends if not end.blocked):
        wanted = {k: case[k] if k == "kind" else float(case[k]) for k in found if case[k]}
        assert {key: found[key] for key in wanted} == wanted


@pytest.mark.parametrize(
    "case",
    [c["case"] for c in expected("field-cases") if c["outcome"] in ("same", "read")],
)
def test_without_its_layout_a_case_is_offered_the_right_rows_or_none(case, tmp_path):
    path = TESTS / "field-cases" / case
    toml = path / "study.toml"
    if not (
        toml.exists() and any(table in toml.read_text() for table in ("[layout]", "[columns]"))
    ):
        return
    shutil.copytree(path, tmp_path / case, ignore=shutil.ignore_patterns("study.toml"))
    right = figures(taste.check(path))
    for end in outcomes(tmp_path / case):
        assert end.blocked or figures(end) | {"kind": 0} == right | {"kind": 0}


def ballots(people, products=("Fig", "Plum", "Sloe"), **columns):
    rng, size = np.random.default_rng(0), people * len(products)
    return pl.DataFrame(
        {
            "Panelist": np.repeat(np.arange(people), len(products)),
            "Product": list(products) * people,
        }
        | {name: rng.choice(values, size) for name, values in columns.items()}
    )


def test_a_question_shows_the_columns_that_could_hold_the_role():
    checked = taste.check(CLEAN.rename({"Panelist": "Wer"}))
    assert checked.offers == []
    assert '"Wer" ("001", "002"' in errors(checked)
    assert 'panelist = "..."' in errors(checked)


def test_a_table_of_means_is_not_offered_as_a_panel():
    rng = np.random.default_rng(0)
    means = pl.DataFrame(
        {"Product": list("ABCDEF")} | {x: rng.random(6) for x in ("Süß", "Herb", "Zäh")}
    )
    assert taste.check(means).offers == []


@pytest.mark.parametrize(("people", "graded"), [(12, True), (35, False), (400, False)])
def test_only_what_looks_like_a_trained_panel_is_graded_unasked(people, graded):
    rows = ballots(people, **dict.fromkeys(("Sweet", "Sour", "Salt"), range(10)))
    checked = taste.check(rows)
    assert (checked.kind == "profile", checked.offers) == (
        graded,
        [] if graded else [{"kind": "consumer"}],
    )
    assert taste.check(rows, {"kind": "profile"}).kind == "profile"


def test_piles_under_any_header_are_no_ranking():
    rng = np.random.default_rng(0)
    piles = [
        np.unique(rng.integers(0, rng.integers(2, 6), 9), return_inverse=True)[1] + 1
        for _ in range(14)
    ]
    rows = ballots(14, list("ABCDEFGHI")).with_columns(Tas=np.concatenate(piles))
    assert "sorting" in errors(taste.check(rows))


def test_a_curve_over_seconds_is_no_profile():
    rows = ballots(6).join(pl.DataFrame({"Time": range(8)}), how="cross")
    assert "temporal" in errors(taste.check(rows.with_columns(Sweet=pl.col("Time") % 5)))


def test_any_column_can_exclude_rows_and_their_faults():
    abroad = pl.col("Panelist") == "001"
    rows = CLEAN.with_columns(
        Country=pl.when(abroad).then(pl.lit("France")).otherwise(pl.lit("Peru")),
        Sweet=pl.when(abroad).then(pl.lit("doux")).otherwise("Sweet"),
    )
    assert taste.check(rows).blocked
    checked = taste.check(rows, {"exclude": [{"country": "fr*", "reason": "another scale"}]})
    assert not checked.blocked, errors(checked)
    assert checked.rows.drop_nulls("excluded")["panelist"].to_list() == ["001"] * 16
    misspelt = taste.check(rows, {"exclude": [{"Contry": "France", "reason": "x"}]})
    assert "did you mean 'Country'" in errors(misspelt)


def test_labels_take_wildcards_but_stars_stay_stars():
    rows = ballots(6, Sweet=["a bit (1)", "A bit, I think", "lots!"], Stars=["*", "**"])
    labels = {"a bit*": 1, "lots*": 4, "*": 1, "**": 2}
    scores = taste.check(rows, {"labels": labels, "kind": "profile"}).rows
    assert set(scores.select("attribute", "score").rows()) == {
        ("Sweet", 1), ("Sweet", 4), ("Stars", 1), ("Stars", 2)
    }  # fmt: skip


def test_numbered_words_are_a_liking_and_their_direction_is_checked():
    usual = taste.check(ballots(12, Q1=["8 - Like very much", "5", "1 - Dislike extremely"]))
    assert (usual.kind, set(usual.rows["score"])) == ("consumer", {1, 5, 8})
    assert "no_liking" not in usual.findings["rule"]
    backwards = taste.check(ballots(12, Q1=["1 - Like extremely", "5", "9 - Dislike extremely"]))
    assert "reversed" in errors(backwards)


def test_check_says_when_no_question_is_a_liking():
    checked = taste.check(ballots(12, Sweet=range(9), Sour=range(9)), {"kind": "consumer"})
    assert "no_liking" in checked.findings["rule"]


def test_too_many_attributes_are_refused_before_they_are_studied(monkeypatch):
    monkeypatch.delattr("dagster_taste.reading.scores.choose_attributes")
    checked = taste.check(ballots(4, **{f"A{n}": range(9) for n in range(501)}))
    assert checked.findings["rule"].to_list() == ["too_large"]


@pytest.mark.parametrize(
    "columns",
    [
        {"Drinks white wine": ["yes", "no"]},
        {"Favourite meal": ["lunch", "dinner"]},
        {"Liking": ["Like slightly", "Like very much"], "Which do you prefer?": ["Fig", "Plum"]},
        dict.fromkeys(("Geruch", "Geschmack", "Farbe"), range(1, 10)),
    ],
)
def test_a_row_for_each_person_is_no_test_without_a_sign_of_one(columns):
    assert taste.check(ballots(24, ["Fig"], **columns).drop("Product")).offers == []


def test_a_count_of_repeats_is_not_offered_as_part_of_the_product():
    rows = CLEAN.rename({"Session": "NR"}).drop("Position")
    checked = taste.check(rows)
    assert (checked.blocked, checked.offers) == (True, [])


def test_a_last_column_with_no_header_shifts_nothing(tmp_path):
    lines = [f"P{n},{('Fig', 'Plum')[n % 2]},crisper" for n in range(9)]
    (tmp_path / "s.csv").write_text("\n".join(["Panelist,Choice", *lines]))
    assert "ragged_row" in taste.check(tmp_path).findings["rule"]
