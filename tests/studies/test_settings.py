"""Which settings reach which kind of study."""

import numpy as np
import polars as pl
import pytest

from dagster_taste.errors import SettingsError
from dagster_taste.studies.fitting import fit, validate
from dagster_taste.studies.reading import read_study
from tests.helpers import lab_settings_of, offered, rules, trial, without_sampler

DIFFERENCE = {"kind": "difference-from-control"}


@pytest.fixture
def read(tmp_path):
    def read(rows, lab=None, **given):
        rows.write_csv(tmp_path / "s.csv")
        return validate(read_study(tmp_path, lab_settings_of(**lab or {}).study_defaults, given))

    return read


def lot(gap, control=(0, 1), step=1):
    scores = np.resize(control, 10)
    return pl.DataFrame(
        {
            "Panelist": f"P{n}",
            "Product": name,
            "Off": scores[n] + gap * (name == "A") + step * (n % 3 - 1) * (name == "A"),
        }
        for n in range(10)
        for name in ("Control", "A")
    )


def decision(study):
    assert not study.blocked, study.errors
    return (
        (without_sampler if study.kind == "profile" else fit)(study)
        .tables["lot_decisions"]["decision"]
        .item()
    )


def likings(header="Liking", top=9):
    answers = np.random.default_rng(0).integers(1, top + 1, 80)
    return pl.DataFrame(
        {"Consumer": np.arange(80) // 2, "Product": ["A", "B"] * 40, header: answers}
    )


@pytest.mark.parametrize(
    "lab", [{}, {"margin": 5}, {"scale": [0, 100]}, {"scales": {"Off": [0, 100]}}]
)
def test_a_lot_four_points_off_is_rejected_whatever_the_lab_has_for_profiles(read, lab):
    assert decision(read(lot(4), lab, **DIFFERENCE)) == "reject"


def test_a_spoilt_lot_is_no_outlier_on_a_long_scale(read):
    assert decision(read(lot(50, (0, 2, 4), 8), margin=10, **DIFFERENCE)) == "reject"


def test_a_labs_margin_may_tighten_the_default_and_a_kinds_own_table_decides(read):
    rows = lot(0.75, (2, 3), 0.1)
    assert decision(read(rows, **DIFFERENCE)) == "accept"
    assert decision(read(rows, {"margin": 0.5}, **DIFFERENCE)) == "reject"
    assert (
        decision(read(rows, {"margin": 0.5, DIFFERENCE["kind"]: {"margin": 2}}, **DIFFERENCE))
        == "accept"
    )
    assert decision(read(lot(2), DIFFERENCE | {"margin": 3})) == "accept"
    assert (
        decision(read(lot(2), {DIFFERENCE["kind"]: {"margin": 3}}, margin=1, **DIFFERENCE))
        == "reject"
    )


def test_a_labs_margin_for_a_long_scale_passes_no_profiles_lot(read):
    lab = {"margin": 5, "control": "Control"}
    assert rules(read(lot(4), lab))["ambiguous_scale"] == "error"
    assert rules(read(lot(4), lab, scale=[0, 10]))["ambiguous_scale"] == "error"
    assert decision(read(lot(4), lab | {"scale": [0, 100]}, scale=[0, 10])) == "reject"
    assert decision(read(lot(4, (40, 50), 0.5), lab)) == "accept"


def test_with_no_margin_and_no_scale_a_profile_decides_on_no_lot(read):
    study = read(lot(0, (4, 5), 0.01), control="Control")
    assert (decision(study), rules(without_sampler(study))) == (
        "retest",
        {"missing_margin": "warning"},
    )


def test_a_blind_control_far_from_its_reference_voids_the_test(read):
    assert decision(read(lot(0, (2, 3), 0.2), scale=[0, 10], **DIFFERENCE)) == "accept"
    assert decision(read(lot(0, (6, 8), 0.2), scale=[0, 10], **DIFFERENCE)) == "retest"


def test_a_kinds_table_reaches_a_study_that_is_recognised_and_no_other(read):
    lab = {"consumer": {"scale": [1, 11], "ignore": ["Colour"]}}
    rows = likings().with_columns(Colour=pl.col("Liking").reverse())
    study = read(rows, lab, questions={"liking": ["Liking"]})
    assert (study.settings.scale, set(study.rows["attribute"])) == ((1, 11), {"Liking"})
    assert read(rows, lab, kind="profile").settings.scale is None


@pytest.mark.parametrize(
    ("lab", "said"),
    [
        ({"consumer": {"control": "A"}}, "consumer: `control` cannot"),
        ({"profile": {"date": "2026-01-02"}}, "profile: `date` cannot"),
        ({"triangle": {"alpha": 3}}, "triangle: alpha: Input should be less"),
        ({"consumers": {"scale": [1, 9]}}, "did you mean 'consumer'"),
        ({"limits": {"hitrate": 1}}, "limits: unknown setting 'hitrate'; did you mean 'hit_rate'"),
    ],
)
def test_a_mistake_in_lab_toml_is_named(lab, said):
    with pytest.raises(SettingsError, match=said):
        lab_settings_of(**lab)


def test_a_setting_that_the_kind_does_not_use_is_reported(read, tmp_path):
    given = {"spikes": {"A": "Off"}, "alpha": 0.1, "limits": {"noise": 2, "lot_probability": 0.8}}
    (finding,) = read(lot(4), **DIFFERENCE, **given).findings
    assert "gives `spikes`, `alpha` and `limits.noise`, which" in finding.message
    study = read_study(trial(tmp_path / "t.csv"), {"scale": [0, 5]}, {"margin": 1, "blank": 0})
    assert "gives `margin` and `blank`, which" in study.findings[0].message


def test_a_labs_reversed_answers_no_doubt_about_another_question(read):
    lab = {"reversed": ["Liking"]}
    assert read(likings(), lab).rows["score"].to_list() == list(10 - likings()["Liking"])
    assert rules(read(likings("Liking (1 is best)"), lab))["ambiguous_direction"] == "error"
    ranks = likings().with_columns(Liking=pl.Series([1, 2] * 40))
    assert rules(read(ranks, lab, kind="ranking"))["ambiguous_direction"] == "error"


def test_a_labs_code_for_no_answer_does_not_drop_the_top_of_a_longer_scale(read):
    (error,) = read(likings(), {"missing": [9]}).errors
    assert len(read(likings(), {"missing": [9]}, **offered(error)[0]).rows) == 80
    five = likings(top=6).with_columns(pl.col("Liking").replace(6, 9))
    assert read(five, {"missing": [9]}).rows["score"].max() == 5


@pytest.mark.parametrize(
    ("header", "top", "given", "scale"),
    [
        ("Liking", 9, {}, (1, 9)),
        ("Liking", 5, {}, (None, None)),
        ("Liking", 5, {"scale": [1, 7]}, (1, 7)),
        ("Liking (1-9)", 5, {}, (1, 9)),
        ("Liking, 7-point", 5, {}, (1, 7)),
        ("Liking (1 = dislike extremely, 9 = like extremely)", 5, {}, (1, 9)),
    ],
)
def test_a_scale_of_liking_is_not_taken_from_the_answers(read, header, top, given, scale):
    results = fit(read(likings(header, top), **given))
    assert results.tables["questions"].select("low", "high").row(0) == scale
    unknown = scale[0] is None
    assert (results.tables["product_means"]["top_two"].count() == 0) == unknown
    assert ("unknown_scale" in rules(results)) == unknown


def test_just_right_on_a_line_is_the_middle_tenth_of_its_scale(read):
    rows = likings().with_columns(pl.Series("Sweet JAR", np.linspace(46, 58, 80).round(1)))
    assert rules(read(rows))["ambiguous_scale"] == "error"
    penalties = fit(read(rows, scales={"Sweet JAR": [0, 100]})).tables["jar_penalties"]
    assert penalties["n"].sum() == (rows["Sweet JAR"] > 55).sum()


def test_likings_of_two_sides_ask_which_decides(read):
    rows = likings("Pack liking").with_columns(
        pl.col("Pack liking").reverse().alias("Bread liking")
    )
    (error,) = read(rows).errors
    questions = fit(read(rows, **offered(error)[1])).tables["questions"]
    assert questions.filter(type="overall liking")["attribute"].item() == "Bread liking"


@pytest.mark.parametrize("given", [DIFFERENCE, {"control": "Control", "margin": 1}])
@pytest.mark.parametrize("rancid", [pl.lit(None), 1 + 4 * (pl.col("Product") == "A")])
def test_a_column_that_could_fail_a_lot_is_not_left_out_in_silence(read, given, rancid):
    (error,) = read(lot(0, (2, 3), 0.2).with_columns(Rancid=rancid), **given).errors
    assert (error.rule, offered(error)[-1]) == ("ambiguous_column", {"ignore": ["Rancid"]})


def test_a_profiles_control_of_another_date_does_not_pass_a_lot(read):
    date = pl.col("Product").replace_strict({"Control": "2026-03-01", "A": "2026-04-01"})
    rows, given = lot(0, (2, 3), 0.2).with_columns(Date=date), {"control": "Control", "margin": 1}
    options = offered(read(rows, **given).errors[0])
    assert [decision(read(rows, **given, **lines)) for lines in options] == ["retest", "accept"]


@pytest.mark.parametrize(
    ("names", "expected"), [(("Control", "A"), "accept"), (("Control 1 May", "A 9 May"), "retest")]
)
def test_a_file_for_each_product_is_one_day_unless_their_names_say_otherwise(
    tmp_path, names, expected
):
    for name, rows in zip(names, lot(0, (2, 3), 0.2).partition_by("Product"), strict=True):
        rows.write_csv(tmp_path / f"{name}.csv")
    assert decision(read_study(tmp_path, given=DIFFERENCE)) == expected


def test_a_lot_with_only_empty_ballots_is_named(read):
    rows = lot(0, (2, 3), 0.2)
    empty = rows.filter(Product="A").with_columns(Product=pl.lit("B"), Off=None)
    assert "product_not_scored" in rules(read(pl.concat([rows, empty]), **DIFFERENCE))


def test_a_header_that_names_just_right_gives_the_middle_and_not_an_end(read):
    header = "Sweet JAR (1 = too little, 3 = just right)"
    rows = likings().with_columns(pl.Series(header, [1, 2, 3, 3, 3] * 16))
    assert set(fit(read(rows)).tables["jar_penalties"]["direction"]) == {"too little"}


def test_a_labs_reversed_does_not_overrule_the_wording(read):
    words = pl.Series("Liking", ["Like extremely", "Dislike slightly", "Like slightly"] * 27)[:80]
    assert read(likings().with_columns(words), {"reversed": ["Liking"]}).rows["score"][0] == 9


@pytest.mark.parametrize(
    ("header", "given"),
    [
        ("Liking (1 = delicious, 9 = disgusting)", {}),
        ("Liking (1 is best)", {"reversed": ["Sour"]}),
    ],
)
def test_a_doubt_on_direction_is_not_passed_over(read, header, given):
    rows = likings(header).with_columns(Sour=pl.col(header).reverse())
    (error,) = read(rows, scale=[1, 9], **given).errors
    for lines in offered(error):
        assert not read(rows, scale=[1, 9], **lines).blocked
