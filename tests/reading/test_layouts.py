"""Roles that are not columns, and the settings that save editing an export."""

import polars as pl
import pytest

from dagster_taste.reading import limits
from dagster_taste.studies.reading import read_study
from tests.helpers import CLEAN, CLEAN_FILE, rules, tidy

SCORES = ["Sweet", "Bitter", "Cocoa aroma"]
SUFFIXED = '[layout]\nheaders = "{attribute}_{product}"\n'
ROW = pl.int_range(pl.len())


def across(on="Product", values=("Position", *SCORES), rows=CLEAN):
    return rows.pivot(on, index=["Panelist", "Session"], values=list(values))


def test_labels_may_hold_the_separator(read):
    rows = CLEAN.rename({"Cocoa aroma": "Cocoa_aroma"}).with_columns(
        pl.col("Product").str.replace(" ", "_")
    )
    study = read(across(values=["Sweet", "Bitter", "Cocoa_aroma"], rows=rows).write_csv(), SUFFIXED)
    assert set(study.rows["product"]) == {"Crème", "B_7", "012", "Control"}
    assert set(study.rows["attribute"]) == {"Sweet", "Bitter", "Cocoa_aroma"}


def test_a_header_that_can_be_cut_in_two_ways(follow):
    names = {"Crème": "A_hot", "B 7": "A_cold", "012": "B_hot", "Control": "B_cold"}
    text = across(rows=CLEAN.with_columns(pl.col("Product").replace(names))).write_csv()
    study = follow(text, "ambiguous_layout", SUFFIXED)
    assert set(study.rows["product"]) == {"A hot", "A cold", "B hot", "B cold"}


def test_details_beside_the_layout_are_not_scores(read, clean):
    rows = across().with_columns(Start_Time=pl.lit("10:00"), Age=30 + ROW // 2, Hunger=ROW * 5 % 7)
    assert tidy(read(rows.write_csv(), SUFFIXED)) == clean


def test_a_misspelt_header_is_not_dropped(read):
    study = read(across().rename({"Sweet_Control": "Sweet-Control"}).write_csv(), SUFFIXED)
    assert (rules(study), "Sweet-Control" in study.errors[0].message) == (
        {"unfit_layout": "error"},
        True,
    )


def test_several_servings_in_a_row(follow, clean):
    text = across("Position", ["Product", *SCORES]).write_csv().replace("Product_", "Sample_")
    assert tidy(follow(text, "missing_role")) == clean


def test_products_above_their_attributes(follow):
    top = "Judge,Rep," + ",".join(f"{name},," for name in ("Fig", "Plum", "Sloe", "Pear"))
    body = across(values=SCORES).write_csv(include_header=False)
    study = follow(f"{top}\n,,{','.join(SCORES * 4)}\n{body}", "missing_role")
    assert (set(study.rows["attribute"]), len(study.rows)) == (set(SCORES), 144)


@pytest.mark.parametrize("corner", ["Product", ""])
def test_a_column_per_panelist_with_their_means(read, corner):
    text = f"{corner},1,2,3,Mean\nFig,5,7,3,5\nPlum,6,2,9,5.7\nAverage,5.5,4.5,6,5.3\n"
    rows = read(text, '[layout]\nheaders = "{panelist}"').rows
    assert rows.select("panelist", "product", "score").rows() == [
        *zip("123", ["Fig"] * 3, [5, 7, 3], strict=True),
        *zip("123", ["Plum"] * 3, [6, 2, 9], strict=True),
    ]


def test_a_product_called_average_with_no_positions(read):
    rows = CLEAN.drop("Position").with_columns(pl.col("Product").replace("012", "Average"))
    assert len(read(rows.write_csv()).rows) == 144
    means = CLEAN.group_by("Panelist", "Session").agg(
        pl.col(SCORES).cast(float).mean().round(2).cast(str), Product=pl.lit("Average")
    )
    assert (
        len(read(pl.concat([CLEAN.drop("Position"), means], how="diagonal").write_csv()).rows)
        == 144
    )


def test_a_labs_layout_leaves_tidy_files_alone(clean):
    lab = {"layout": {"headers": "{attribute} {product}", "paths": "{panelist}/{product}"}}
    assert tidy(read_study(CLEAN_FILE, lab)) == clean


def test_a_layout_counts_toward_the_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCORES", 143)
    assert "With s.csv" in read(across(values=SCORES).write_csv(), SUFFIXED).errors[0].message


@pytest.mark.parametrize("pattern", ["{sample}", "product", "{product}{attribute}"])
def test_a_pattern_must_name_roles(read, pattern):
    assert rules(read("x", f'[layout]\nheaders = "{pattern}"')) == {"bad_settings": "error"}


@pytest.mark.parametrize("without", [[], ["Position"]])
@pytest.mark.parametrize("sitting", ["Session", "Replicate"])
def test_merged_products_are_replicates(read, without, sitting):
    names = {"Crème": "CONTROL 1", "012": "Control 2", "Control": "CONTROL X"}
    rows = (
        CLEAN.drop(without)
        .rename({"Session": sitting})
        .with_columns(pl.col("Product").replace(names))
    )
    study = read(rows.write_csv(), '[rename.product]\n"CONTROL *" = "Plain"\n"CONTROL X" = "X"')
    assert (set(study.rows["product"]), study.findings) == ({"Plain", "X", "B 7"}, ())
    assert study.rows.n_unique(["panelist", "product", "replicate", "attribute"]) == 144
    assert study.rows.filter(product="Plain")["replicate"].n_unique() == 4


def test_long_headers_are_shortened_and_wildcards_fit_the_new_names(read):
    text = CLEAN.rename({name: f"How strong is it? [{name}]" for name in SCORES}).write_csv()
    study = read(
        text,
        """ignore = ["Bit*"]
        target = [{product = "C*", attribute = "Sw*", range = [1, 2]},
                  {product = "Control", attribute = "Sweet", range = [3, 4]}]
        duplicates = [["C*"]]
        exclude = [{product = "B *", reason = "spilt"}]
        scales = {"*" = [0, 10], "Cocoa*" = [0, 15]}
        rename.attribute = {"How strong is it? [*]" = "*"}""",
    )
    assert study.settings.scales == {"Sweet": (0, 10), "Cocoa aroma": (0, 15)}
    assert {t.product: t.range for t in study.settings.target} == {
        "Crème": (1, 2),
        "Control": (3, 4),
    }
    assert study.settings.duplicates == [["Control", "Crème"]]
    assert set(study.included["product"]) == {"Crème", "012", "Control"}
    assert rules(study) == {"excluded": "note"}


def test_a_colour_axis_is_no_wildcard(clean):
    assert tidy(read_study(CLEAN_FILE, {"ignore": ["L*", "a*", "b*"]})) == clean


def test_answers_in_words(read):
    text = "Judge,Sample,A,B\nA,x,Like very much,far too weak\nA,y,dislike slightly,R.T.Sweet\n"
    assert read(text, '[labels]\n"r.t.sweet" = 4').rows["score"].to_list() == [8, 1, 4, 4]


def test_choices_are_renamed_with_their_products(read):
    text = (
        "product_a,product_b,choice\nnew 1,old,new 1\nnew 2,old,no preference\nnew 2,old,second\n"
    )
    rows = read(text, '[rename.product]\n"n*" = "New"').rows
    assert rows.select("product_a", "choice").rows() == [
        ("New", "New"),
        ("New", None),
        ("New", "old"),
    ]


@pytest.mark.parametrize(
    "written",
    [
        "Ann Lee <ann@lab.example>",
        "mailto:ann@lab.example",
        "ann@lab.example (Ann)",
        "ann ＠ lab.example",
        "ann[at]lab.example",
        "ann at lab dot example",
        "ann@lab",
    ],
)
def test_no_address_is_kept_however_it_is_written(read, written):
    assert set(read(f"Judge,Sample,Sweet\n{written},x,1\n").rows["panelist"]) == {"ann"}


def test_no_address_is_kept_wherever_it_is_written(read):
    text = "Judge,Session,Sample,Sweet,a@lab.example\n"
    text += "A,by b@lab.example,c@lab.example,d@lab.example,1\n"
    study = read({"e@lab.example.csv": text + "A,1,x,1,2\n", "f@lab.example.pdf": ""})
    assert len(study.rows) == 3
    assert "lab.example" not in f"{study.rows.rows()} {study.findings} {study.columns}"


def test_addresses_that_differ_only_after_the_at_sign(read):
    text = "Judge,Sample,Sweet\nann@a.example,x,1\nann@b.example,x,2\n"
    assert rules(read(text)) == {"panelist_addresses": "error"}
    study = read(text, '[rename.panelist]\n"ann@a.example" = "P01"')
    assert study.rows["panelist"].to_list() == ["P01", "ann"]


def test_a_study_or_a_lab_within_the_folder_is_not_read(read, clean):
    files = dict.fromkeys(["s.csv", "other/s.csv", "lab/inbox/s.csv"], CLEAN.write_csv())
    study = read(files | {"other/study.toml": "", "lab/.taste/x": ""})
    assert (tidy(study), rules(study)) == (clean, {"unread_files": "note"})


@pytest.mark.parametrize("footer", ["Average,4,4.5,5\nSD,1,1,2", "\n,4,4.5,5"])
def test_a_row_per_person_with_a_summary_and_products_named_like_details(read, footer):
    text = "Name,Control,Test,Value\nA,3,4,7\nB,5,5,3\nC,4,6,4\nD,4,3,6\n" + footer
    rows = read(
        text, 'kind = "profile"\n[layout]\nheaders = "{product}"\n[columns]\npanelist = "(row)"'
    ).rows
    assert (len(rows), set(rows["product"])) == (12, {"Control", "Test", "Value"})


def test_a_product_that_has_only_one_column_is_a_slip(read):
    text = across().rename({"Sweet_Control": "Sweet_Contorl"}).write_csv()
    assert "Sweet_Contorl" in read(text, SUFFIXED).errors[0].message


def test_a_label_on_a_line_of_its_own_is_filled_down(read):
    text = "Session,Judge,Sample,Sweet\nMon\n,A,x,1\n,A,y,2\nTue\n,A,x,3\n,Mean,x,2\n,,y,2\n"
    study = read(text, '[layout]\nfill_down = ["session", "panelist"]')
    assert study.rows["session"].to_list() == ["Mon", "Mon", "Tue"]


def test_row_numbers_that_have_no_header(read, clean):
    assert tidy(read(CLEAN.with_row_index("n", 1).write_csv().removeprefix("n,"))) == clean
