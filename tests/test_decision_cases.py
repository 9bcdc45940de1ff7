"""Small studies on which a careless default gives a confident wrong verdict.

Those on forgetting a panelist are in cli/test_safe_defaults.py.
"""

import tomllib
from pathlib import Path

import polars as pl
import pytest

from dagster_taste.api import AnalysedStudy
from dagster_taste.studies.fitting import fit, validate
from dagster_taste.studies.reading import read_study
from tests.helpers import offered, rules, without_sampler

CASES = Path(__file__).parent / "decision-cases"


def read(case, **given):
    lab = CASES / f"{case}.lab.toml"
    defaults = tomllib.loads(lab.read_text()) if lab.exists() else {}
    return validate(read_study(CASES / case, defaults, given))


def analysed(case, **given):
    study = read(case, **given)
    return AnalysedStudy(study, fit(study))


def counted(case, **given):
    study = read(case, **given)
    assert not study.blocked, study.errors
    return without_sampler(study).tables


def advised(case, rule, option=0):
    """The lines that the case stops with."""
    (error,) = read(case).errors
    assert error.rule == rule
    return offered(error)[option]


def column(rows, label, value):
    return dict(rows.select(label, value).rows())


def decisions(tables):
    return column(tables["lot_decisions"], "product", "decision")


def verdicts(tables):
    return column(tables["panelist_qualification"], "panelist", "verdict")


def test_ballots_without_a_control_hold_the_lot_and_are_named():
    tables = analysed("lot-unpaired-dropped").tables
    assert decisions(tables) == {"L1": "retest"}
    message = tables["findings"].filter(rule="unpaired_ballots")["message"].item()
    assert "data.csv, row 8 (panelist P04" in message
    assert "and 4 more" in message
    assert tables["product_differences"]["verdict"].item() == "inconclusive"


def test_a_labs_blank_fills_in_no_lot():
    tables = analysed("lab-blank-accepts-lot").tables
    assert decisions(tables) == {"Lot 9": "retest"}
    assert {"default_withheld", "control_alone"} <= set(tables["findings"]["rule"])


@pytest.mark.parametrize("given", [{}, {"blank": 0}])
def test_no_blank_fills_in_a_liking(given):
    assert str(analysed("lab-blank-consumer", **given)).startswith("Products: A is liked best.")


def test_other_lots_do_not_widen_the_margin():
    alone, beside = (analysed(case).tables for case in ("margin-alone", "margin-with-bad-lots"))
    assert decisions(alone)["L1"] == "reject"
    for name in ("lot_decisions", "control_comparisons"):
        assert beside[name].filter(product="L1").drop("study").equals(alone[name].drop("study"))


def test_a_lot_that_differs_by_sitting_is_neither_accepted_nor_similar():
    tables = analysed("profile-lot-differs-by-sitting").tables
    assert decisions(tables) == {"L1": "retest", "L2": "accept"}
    sweet = tables["comparisons"].filter(attribute="Sweet", product_a="Control")
    assert column(sweet, "product_b", "verdict") == {"L1": "inconclusive", "L2": "similar"}


def test_months_among_days_stop_and_then_count_as_days():
    lines = advised("ages-mixed-units", "not_a_time")
    life = counted("ages-mixed-units", **lines)["shelf_life"].row(0, named=True)
    assert (life["unit"], life["last_time"]) == ("Day", 60)
    assert life["lo"] < 21
    assert 10 < life["estimate"] < 30


def test_a_competitor_is_not_taken_for_the_fresh_product():
    results = without_sampler(read("shelf-competitor-baseline"))
    foil = results.tables["shelf_life"].filter(product="Foil").row(0, named=True)
    assert (foil["first_time"], foil["estimate"], foil["lo"]) == (30, None, 30)
    assert "not tasted before Day 30" in foil["reasons"]
    assert rules(results) == {"one_age": "warning"}


def test_a_shelf_life_is_measured_from_the_control():
    tables = counted("shelf-ignores-control")
    (life,) = tables["shelf_life"].to_dicts()
    assert (life["product"], life["attribute"]) == ("Paper", "Stale")
    assert life["hi"] < 60
    assert decisions(tables)["Paper (Day 60)"] == "reject"


@pytest.mark.parametrize(("option", "verdict"), [(0, "not qualified"), (1, "borderline")])
def test_empty_cells_for_misses_stop_and_never_qualify(option, verdict):
    found = verdicts(
        counted(
            "empty-misses-qualify", **advised("empty-misses-qualify", "ambiguous_answer", option)
        )
    )
    assert found.pop("P01") == verdict
    assert set(found.values()) == {"qualified"}


def test_a_taste_that_the_control_has_too_asks_for_targets():
    lines = advised("spike-always-present", "missing_targets")
    people = counted("spike-always-present", **lines)["panelist_qualification"]
    assert (people["hit_rate"].min(), people["false_alarms"].sum()) == (1, 0)
    assert "not qualified" not in people["verdict"]


@pytest.mark.parametrize(("option", "qualified"), [(0, 6), (1, 1)])
def test_synonyms_stop_a_screening(option, qualified):
    lines = advised("identification-synonyms", "ambiguous_answer", option)
    found = verdicts(analysed("identification-synonyms", **lines).tables)
    assert list(found.values()).count("qualified") == qualified


def test_pasted_rows_stop_a_screening():
    (error,) = read("identification-repeated-rows").errors
    assert (error.rule, error.source_row) == ("answered_twice", 32)


def test_a_complaint_that_nearly_everybody_makes_is_named():
    summary = str(analysed("jar-near-unanimous"))
    assert "A has too much Sweetness (98% say so" in summary
    assert "B has no complaint" in summary


def test_three_answers_do_not_make_a_three_point_scale():
    lines = advised("jar-5-read-as-3", "ambiguous_scale", 1)
    assert lines == {"scales": {"Sweet JAR": [1, 5]}}
    penalties = analysed("jar-5-read-as-3", **lines).tables["jar_penalties"]
    assert set(penalties["direction"]) == {"too little"}


def test_one_stray_zero_does_not_make_the_empty_cells_missing():
    shares = column(analysed("tick-stray-zero").tables["cata_tests"], "attribute", "share")
    assert shares["Creamy"] == pytest.approx(95 / 180)


def test_the_hedonic_wording_has_nine_points_whatever_is_answered():
    tables = analysed("hedonic-top-two").tables
    assert tables["questions"].select("low", "high").row(0) == (1, 9)
    assert tables["product_means"]["top_two"].to_list() == [0, 0]


def test_the_cut_off_on_a_line_is_named():
    assert "41% gave 77.8 or more" in str(analysed("top-two-on-line-scale"))


def test_the_product_decides_and_not_its_pack():
    assert str(analysed("winner-by-pack-liking")).startswith("Products: A is liked best.")


def test_a_header_that_puts_the_worst_first_stops():
    lines = advised("rank-worst-is-1", "ambiguous_direction")
    given = pl.read_csv(CASES / "rank-worst-is-1/data.csv").to_series(2)
    assert read("rank-worst-is-1", **lines).rows["score"].to_list() == list(5 - given)


def test_ties_count_in_a_ranking():
    pairs = analysed("rank-mostly-tied").tables["product_differences"]
    assert set(pairs["verdict"]) == {"inconclusive"}
    # Two put A above D, and eighteen tie them: 55%.
    assert pairs.filter(product_a="A", product_b="D")["estimate"].item() == pytest.approx(
        0.55, abs=0.04
    )
