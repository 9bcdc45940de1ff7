"""Thresholds, A/not-A, in/out and the standards' forced choice, from file to verdict."""

import itertools
import re

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats

from dagster_taste.analyses.in_out.decisions import decision
from dagster_taste.analyses.in_out.settings import InOutLimits
from dagster_taste.analyses.ranking.model.friedman import exact_p
from dagster_taste.cli import main
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.reporting import summary
from tests.helpers import offered, tables_of, without_sampler


@pytest.fixture
def read(tmp_path):
    def read(header, rows, **settings):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "s.csv").write_text("\n".join(lines))
        return validate(read_study(tmp_path / "s.csv", given=settings))

    return read


def series(**people):
    return [(who, 2**n, mark) for who, marks in people.items() for n, mark in enumerate(marks)]


def test_best_estimate_thresholds(read):
    rows = series(A="010111", B="111111", C="111110", D="0011")
    found = tables_of(read("Panelist,Concentration,Correct", rows))["thresholds"]
    own = [32**0.5, 0.5**0.5, 2048**0.5, 8**0.5]
    assert found["estimate"].to_list() == pytest.approx([stats.gmean(own), *own])
    assert found["bound"].to_list() == [None, None, "below", "above", None]
    group = np.exp(stats.ttest_1samp(np.log(own), 0).confidence_interval())
    assert found.select("lo", "hi").row(0) == pytest.approx(group)
    spelt = [(who, f"{dose} g/L", ("wrong", "Right")[int(x)]) for who, dose, x in rows[::-1]]
    assert tables_of(read("Judge,Conc,Correct", spelt))["thresholds"].equals(found)


def test_a_series_is_never_pooled(read):
    rows = series(A="010111", B="001111", C="000011")
    (error,) = read("Panelist,Amount,Correct", rows, kind="3-afc").errors
    lines = offered(error)[0]
    assert read("Panelist,Amount,Correct", rows, **lines).kind == "threshold"
    (error,) = read("Panelist,Concentration,Correct", [*rows, ("D", "1:10", 1)]).errors
    assert (error.rule, error.source_row) == ("not_a_concentration", 20)


@pytest.mark.parametrize("words", [("A", "Not A"), ("yes", "no"), ("Old", "New")])
def test_a_not_a_matches_sensr(read, words):
    rows = [(f"P{n}", "Old", words[n >= 10]) for n in range(20)]
    rows += [(f"Q{n}", "New", words[n >= 3]) for n in range(20)]
    tables = tables_of(
        read("Panelist,Product,Answer", rows, kind="a-not-a", products=["Old", "New"])
    )
    assert tables["forced_choice_tests"]["p_value"][0] == pytest.approx(0.020371, abs=1e-6)
    found = tables["product_differences"].select("estimate", "verdict").row(0)
    assert found == (pytest.approx(1.03643, abs=1e-5), "different")
    assert "27 of 40 were right" in summary(tables)[0]


def test_a_not_a_asks_which_is_a_and_is_not_fooled_by_repeats(read):
    rows = [
        (who, name, "A" if who in "abe" else "not A")
        for who, name in zip("abcdef", "XXXYYY", strict=True)
    ]
    (error,) = read("Panelist,Product,Answer", rows).errors
    tables = tables_of(read("Panelist,Product,Answer", rows * 10, **offered(error)[0]))
    assert tables["forced_choice_tests"]["p_value"][0] < 0.01
    assert tables["product_differences"]["verdict"][0] == "inconclusive"


def votes(**lots):
    return [
        (f"P{n}", lot, ("In", "OUT")[x == "1"] if x != "_" else "")
        for lot, own in lots.items()
        for n, x in enumerate(own)
    ]


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("00000000", "accept reject retest retest retest"),
        ("11110000", "retest " * 5),
        ("0_______", "retest reject retest retest retest"),
    ],
)
def test_in_out_needs_evidence(read, control, expected):
    rows = votes(Control=control, A="00000001", B="11111110", C="11110000", D="00", E="________")
    found = tables_of(read("Panelist,Lot,Answer", rows))["lot_decisions"]
    assert found["decision"].to_list() == expected.split()


def test_voting_again_adds_no_taster_and_a_day_needs_its_own_control(read):
    again = tables_of(read("Panelist,Lot,Answer", votes(A="00") * 9))
    assert again["lot_decisions"]["decision"].to_list() == ["retest"]
    rows = [(*row, row[1] == "A") for row in votes(Control="000000", A="000000")]
    apart = tables_of(read("Panelist,Lot,Answer,Session", rows))
    assert apart["lot_decisions"]["decision"].to_list() == ["retest"]


@pytest.mark.parametrize("control", [None, (0, 8), (2, 20), (5, 8)])
def test_in_out_is_monotonic_and_errs_as_rarely_as_it_says(control):
    for tasters in range(1, 31):
        found = [
            decision((out, tasters), control, InOutLimits())["decision"]
            for out in range(tasters + 1)
        ]
        assert found == sorted(found, key=["accept", "retest", "reject"].index)
        at_limit = stats.binom.pmf(range(tasters + 1), tasters, 0.5)
        assert max(at_limit @ (np.array(found) == word) for word in ("accept", "reject")) <= 0.1


def triangle(read, right, total):
    return tables_of(read("Correct,Total", [(right, total)], kind="triangle"))


@pytest.mark.parametrize(("most", "total"), [(9, 30), (21, 60), (26, 72)])
def test_similarity_follows_iso_4120(read, most, total):
    found = [
        triangle(read, n, total)["product_differences"]["verdict"][0] for n in (most, most + 1)
    ]
    assert found == ["similar", "inconclusive"]


def test_a_headline_opens_with_the_count_and_agrees_with_p(read):
    for right, words in ((20, "different"), (19, "not settled"), (42, "at least")):
        line = summary(triangle(read, right, 42))[0]
        assert line.startswith(f"Products: {right} of 42 were right")
        assert (words in line, "inf" in line) == (True, False)


def test_a_test_of_similarity_is_planned():
    said = CliRunner().invoke(main, "power --kind triangle --similarity --panelists 60").stdout
    assert f": {stats.binom.cdf(21, 60, 1 / 3):.0%}" in said


@pytest.mark.parametrize("kind", ["triangle", "duo-trio", "tetrad", "threshold"])
def test_a_serving_sheet_is_read_as_it_is_filled_in(tmp_path, kind):
    sheet = tmp_path / "s.csv"
    CliRunner().invoke(
        main, ["design", "--kind", kind, "--products", "<Old>,New", "--out", str(sheet)]
    )
    plan = pl.read_csv(sheet, infer_schema=False)
    ballots, labels = ((tmp_path / f"s-{name}.html").read_text() for name in ("ballots", "labels"))
    assert not re.search("Old|New|Blank", ballots)
    assert ("&lt;Old&gt;" in labels, labels.count('class="label"')) == (
        True,
        plan.select("^Cup . code$").width * len(plan),
    )
    chosen = []
    for n, row in enumerate(plan.to_dicts()):
        right = row["Expected code"].split(" + ")
        wrong = [row[c] for c in row if re.fullmatch("Cup . code", c) and row[c] not in right][::-1]
        assert all(code in ballots for code in (*right, *wrong))
        # Either pair of a tetrad is right.
        chosen.append(
            " ".join([wrong[0], *right[1:]] if n % 3 == 0 else wrong if kind == "tetrad" else right)
        )
    for first, rules in ((chosen[0], []), ("1", ["unknown_answer"])):
        plan.with_columns(pl.Series("Chosen code", [first, *chosen[1:]])).write_csv(sheet)
        study = read_study(sheet, given={"kind": kind})
        assert [error.rule for error in study.errors] == rules
        assert rules or study.rows["correct"].to_list() == [n % 3 > 0 for n in range(len(plan))]


@pytest.mark.parametrize("seed", range(3))
def test_friedmans_exact_p_counts_every_ranking(seed):
    ranks = stats.rankdata(np.random.default_rng(seed).integers(4, size=(4, 3)), axis=1)
    every = np.array(list(itertools.product(*map(itertools.permutations, ranks))))
    spread = (every.sum(axis=1) ** 2).sum(axis=1)
    assert exact_p(ranks) == pytest.approx(np.mean(spread >= spread[0]))


def test_a_known_order_grades_the_people(read):
    people = {"A": "1234", "B": "1234", "C": "2134", "D": "3421", "E": "1234"}
    rows = [
        (who, name, x) for who, own in people.items() for name, x in zip("WXYZ", own, strict=True)
    ]
    study = read("Panelist,Product,Rank", rows, kind="ranking", order=[*"WXYZ"])
    graded = without_sampler(study).tables["panelist_qualification"]
    assert graded["hits"].to_list() == [6, 6, 5, 1, 6]
    assert graded["verdict"].to_list()[1:4] == ["qualified", "borderline", "not qualified"]
    (error,) = read("Panelist,Product,Rank", rows, kind="ranking", order=[*"ZYXW"]).errors
    assert offered(error) == [{"order": [[*"WXYZ"]]}]


def test_votes_on_other_products_do_not_outnumber_an_out(read):
    rows = [
        (*row, sku)
        for sku, x in (("Choc", "1"), ("Van", "0"), ("Nut", "0"))
        for row in votes(L=x * 9)
    ]
    (error,) = read("Panelist,Lot,Answer,SKU", rows).errors
    assert offered(error)[0] == {"split": ["SKU"]}


def test_far_fewer_than_guessing_is_not_similar(read):
    tables = triangle(read, 2, 60)
    assert tables["product_differences"]["verdict"][0] == "inconclusive"
    assert "worse_than_guessing" in tables["findings"]["rule"]


@pytest.mark.parametrize("steps", [(0.5, 1, 2, 5, 10, 20), (1, 2, 3, 4, 5, 6)])
def test_any_series_stops_a_forced_choice(read, steps):
    rows = [
        (f"P{j}", x, int(n > 2 or (j + n) % 3 == 0)) for j in range(12) for n, x in enumerate(steps)
    ]
    assert (
        read("Panelist,Sucrose g/L,Correct", rows, kind="3-afc").errors[0].rule
        == "ambiguous_column"
    )


def test_a_confirmed_step_or_a_second_day_is_no_second_series(read):
    rows = series(A="001111", B="000111")
    clean = tables_of(read("Panelist,Concentration,Correct", rows))["thresholds"]
    confirmed = read("Panelist,Concentration,Correct", [("A", 32, 1), *rows])
    spread = read(
        "Panelist,Concentration,Correct,Session", [(*row, 1 + (row[1] > 4)) for row in rows]
    )
    assert all(tables_of(study)["thresholds"].equals(clean) for study in (confirmed, spread))


def test_skipping_a_series_does_not_qualify(read):
    rows = [(who, f"{taste}{n}", n, taste) for who in "ABCD" for taste in "SB" for n in range(1, 6)]
    rows = [row for row in rows if (row[0], row[3]) != ("A", "B")]
    order = [[f"{taste}{n}" for n in range(1, 6)] for taste in "SB"]
    study = read("Panelist,Product,Rank,Criterion", rows, kind="ranking", order=order)
    assert tables_of(study)["panelist_qualification"]["verdict"].to_list()[:2] == [
        "borderline",
        "qualified",
    ]
