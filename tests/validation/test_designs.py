import itertools
import random

import polars as pl
import pytest

from dagster_taste.kinds.profile import checks as profile
from dagster_taste.kinds.profile.simulator import simulate_profile, sized_design
from dagster_taste.kinds.ranking.simulator import simulate_rankings
from dagster_taste.planning.simulated import numbered
from dagster_taste.rules import SUITES, expectations
from dagster_taste.studies.fitting import validate
from dagster_taste.study import Study
from dagster_taste.tables.records import JUDGEMENTS, SCORES
from dagster_taste.validation.engine import run_suite
from tests.helpers import settings_of


def scores(orders):
    """Two sessions of random scores, with one serving order for each panelist."""
    rng = random.Random(1)
    return SCORES.frame(
        {
            "panelist": f"P{who}",
            "session": session,
            "replicate": session,
            "position": position,
            "product": product,
            "attribute": attribute,
            "score": round(rng.uniform(1, 9), 1),
            "source_file": "s.csv",
            "source_row": who,
        }
        for who, order in enumerate(orders)
        for session in "12"
        for position, product in enumerate(
            order if session == "1" else rng.sample(order, len(order))
        )
        for attribute in ("Sweet", "Sour")
    )


def rules(rows, kind="profile", **settings):
    study = validate(Study("s", kind, settings_of(kind, **settings), rows))
    return [finding.rule for finding in study.findings]


BALANCED = scores(itertools.permutations("abc"))


def test_incomplete_blocks_are_sound():
    assert rules(scores(itertools.permutations("abcde", 3))) == []


def test_random_orders_are_not_called_unbalanced():
    rng = random.Random(2)
    for _ in range(20):
        rows = scores([rng.sample("abcdef", 6) for _ in range(10)])
        frames = profile.frames(Study("s", "profile", settings_of(), rows))
        assert frames["positions"]["imbalance"].max() < 1


def test_a_control_mostly_served_first_is_unbalanced():
    rows = scores([("ctl", *order) for order in itertools.permutations("abcd")])
    assert rules(rows) == ["unbalanced_order"]


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        (0, ["too_few_panelists", "too_few_products"]),
        (2, ["too_few_panelists"]),
        (4, ["small_panel"]),
    ],
)
def test_panel_size_counts_those_not_excluded(kept, expected):
    rows = BALANCED.with_columns(excluded=pl.when(pl.col("source_row") >= kept).then(pl.lit("ill")))
    assert rules(rows) == expected


def test_a_declared_scale_settles_a_far_score():
    rows = BALANCED.with_columns(BALANCED["score"].scatter(0, 77))
    assert rules(rows) == ["far_from_other_scores"]
    assert rules(rows, scale=(0, 10), scales={"Sweet": (0, 100)}) == []


def test_a_mostly_zero_study_is_not_suspect():
    sparse = pl.Series("score", [1.0, 5.0, 2.0] + [0.0] * (len(BALANCED) - 3))
    assert "far_from_other_scores" not in rules(BALANCED.with_columns(sparse))


def test_lost_leading_zeros_are_noticed():
    padded = pl.col("panelist").str.replace("P", "00")
    rows = BALANCED.with_columns(
        panelist=pl.when(session="1").then(padded).otherwise(padded.str.slice(2))
    )
    assert "lookalike_label" in rules(rows)


BOTH = [("x", "y", 20), ("y", "x", 22)]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([("x", "y", "x", 20), ("y", "x", "x", 22)], []),
        ([("x", "y", "x", 60), ("y", "x", "x", 5)], ["unbalanced_order"]),
        ([("x", "y", "{tea}", 1)], ["choice_not_served", "one_order", "few_answers"]),
        ([("x", "y", "x", 9), ("y", "x", "x", 9), ("z", "z", "z", 1)], ["same_product_twice"]),
        ([("x", "x", "x", 1)], ["no_choices", "same_product_twice"]),
        ([("x", "y", None, 9)], ["no_choices"]),
        (
            [("x", "y", "x", 9), ("v", "w", "w", 9), ("w", "x", None, 2)],
            ["disconnected", "one_order"],
        ),
    ],
)
def test_preference_rules(answers, expected):
    rows = pl.DataFrame(answers, ["product_a", "product_b", "choice", "count"], orient="row")
    assert rules(JUDGEMENTS.frame(rows), "preference") == expected


def served(pairs, **columns):
    rows = pl.DataFrame(pairs, ["product_a", "product_b", "count"], orient="row")
    return JUDGEMENTS.frame(rows.with_columns(**{k: pl.lit(v) for k, v in columns.items()}))


def test_one_prepared_pair():
    assert rules(served(BOTH, choice="x", pair="1"), "preference") == ["one_preparation"]


@pytest.mark.parametrize(
    ("kind", "pairs", "expected"),
    [
        ("same-different", BOTH, ["no_same_pairs"]),
        ("same-different", [("x", "x", 20), ("y", "y", 20)], ["no_mixed_pairs"]),
        ("same-different", [*BOTH, ("z", "z", 5)], ["disconnected"]),
        ("same-different", [("a", p, 5) for p in "abcdefgh"], []),
        ("same-different", [("a", p, 5) for p in "abcdefghi"], ["too_many_products"]),
        ("triangle", [(None, None, 30)], []),
        ("tetrad", [*BOTH, ("v", "w", 3)], ["few_answers"]),
        ("2-afc", [*BOTH, ("x", "x", 3)], ["same_product_twice"]),
        ("3-afc", [("x", "x", 30)], ["no_mixed_pairs", "same_product_twice"]),
    ],
)
def test_discrimination_rules(kind, pairs, expected):
    assert rules(served(pairs), kind) == expected


@pytest.mark.parametrize(
    ("panelists", "products", "attributes", "expected"),
    [(3, 447, 10, []), (3, 448, 10, ["too_many_comparisons"]), (301, 2, 100, ["too_many_series"])],
)
def test_a_profile_too_large_to_fit_is_refused(panelists, products, attributes, expected):
    design = sized_design(panelists, products, 1)
    rows = simulate_profile(design, numbered("A", attributes), 1).rows
    assert [rule for rule in rules(rows) if rule.startswith("too_many")] == expected


@pytest.mark.parametrize(("replicates", "refused"), [(1000, False), (1001, True)])
def test_a_profile_with_too_many_servings_of_one_person_is_refused(replicates, refused):
    rows = simulate_profile(sized_design(3, 2, replicates), ["Sweet"], 1).rows
    assert ("too_many_servings" in rules(rows)) == refused


@pytest.mark.parametrize(("products", "refused"), [(200, False), (201, True)])
def test_a_ranking_too_long_to_fit_is_refused(products, refused):
    rows = simulate_rankings(dict.fromkeys(numbered("R", products), 0.0), 3, 1).rows
    assert ("ranking_too_long" in rules(rows, "ranking")) == refused


def test_lots_count_only_against_their_control():
    rows = simulate_profile(sized_design(3, 448, 1), numbered("A", 10), 1).rows
    found = rules(rows, "difference-from-control", control=rows["product"][0])
    assert "too_many_comparisons" not in found


def test_a_preference_trial_too_large_to_fit_is_refused():
    star = served([("a", f"p{n}", 1) for n in range(200)], choice="a")
    assert "too_many_products" in rules(star, "preference")
    votes = served([("x", "y", 25_001)], choice="x")
    assert "too_many_answers" not in rules(votes, "preference")
    named = votes.select(pl.all().gather([0] * 25_001)).with_columns(
        panelist=pl.int_range(pl.len()).cast(str), count=1
    )
    assert "too_many_answers" in rules(named, "preference")


@pytest.mark.parametrize(
    ("people", "expected"),
    [(0, ["too_few_panelists"]), (2, ["too_few_panelists"]), (4, ["small_panel"]), (5, [])],
)
def test_a_panel_is_too_small_or_small_but_never_both(people, expected):
    suite = [e for e in expectations([SUITES / "scored.json"]) if e["meta"]["frame"] == "panelists"]
    found = run_suite(suite, {"panelists": pl.DataFrame({"panelist": range(people)})})
    assert [finding.rule for finding in found] == expected
    assert all(f" {people}" in finding.message for finding in found)
