"""What cannot be known stops the study, and the lines that its message prints settle it."""

import polars as pl
import pytest

from dagster_taste.studies.fitting import validate
from tests.helpers import CLEAN, rules, tidy

ROW = pl.int_range(pl.len())
SCORES = pl.col("Sweet", "Bitter", "Cocoa aroma")
WORD = pl.col("Sweet").cast(float).cut([3, 5], labels=["weak", "medium", "strong"]).cast(str)
TRIANGLE = 'kind = "triangle"\n'


def csv(*columns, **named):
    return CLEAN.with_columns(*columns, **named).write_csv()


def day(number):
    return CLEAN.filter(Session=str(number)).drop("Session")


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Response time", ROW * 7 % 11),
        ("Tray number", ROW * 7 % 11),
        ("Average", ROW * 7 % 11),
        ("Orden de cata", pl.col("Position")),
        ("Spiked", (pl.col("Product") == "012").cast(int)),
        ("Aftertaste", WORD),
        ("Metallic", pl.when(ROW % 7 == 0).then(pl.lit("x"))),
        ("", ROW * 7 % 11),
    ],
)
def test_a_doubtful_column_is_read_or_left_out_as_told(follow, clean, header, values):
    text = csv(values.alias("more")).replace("more", header)
    assert tidy(follow(text, "ambiguous_column", option=-1)) == clean
    assert follow(text, "ambiguous_column").rows["attribute"].n_unique() == 4 - (
        header == "Orden de cata"
    )


def test_words_are_offered_numbers_in_their_usual_order(follow):
    study = follow(csv(Sweet=WORD), "ambiguous_column")
    assert study.settings.labels == {"weak": 1, "medium": 2, "strong": 3}


@pytest.mark.parametrize("days", [["1", "2"], ["Monday", "Tuesday"]])
def test_a_day_column_explains_repeated_rows(follow, days):
    rows = CLEAN.rename({"Session": "Day"}).with_columns(pl.col("Day").replace(["1", "2"], days))
    assert set(follow(rows.write_csv(), "unnamed_factor").rows["session"]) == set(days)


def test_a_temperature_is_no_attribute_and_no_replicate(follow):
    rows = CLEAN.with_columns(Temp=pl.col("Session").replace({"1": "4", "2": "9"})).drop("Session")
    study = follow(rows.drop("Position").write_csv(), "unnamed_factor")
    assert {"Control 4", "Control 9"} <= set(study.rows["product"])
    assert "Temp" not in study.rows["attribute"]


@pytest.mark.parametrize("code", ["99", "999", "-1", "-9", "-99.9"])
@pytest.mark.parametrize("rows", [1, 12, 30])
@pytest.mark.parametrize("toml", ["", "scale = [0, 10]"])
def test_a_code_for_no_answer_in_any_number_of_cells(read, code, rows, toml):
    text = csv(pl.when(rows <= ROW * 5 % 48).then(SCORES).otherwise(pl.lit(code)))
    assert f"missing = [{code}]" in read(text, toml).errors[0].message
    assert len(read(text, f"missing = [{code}]").rows) == 3 * (48 - rows)


def test_nine_is_a_code_only_where_the_scores_stop_at_five(read):
    five = (SCORES.cast(float) / 2).ceil().clip(1, 5)
    assert rules(read(csv(pl.when(ROW > 3).then(five).otherwise(9)))) == {"missing_code": "error"}
    assert rules(read(csv(pl.when(ROW > 3).then(SCORES).otherwise(pl.lit("9"))))) == {}


@pytest.mark.parametrize("rows", [1, 8, 16])
def test_slipped_decimal_points_in_any_number_of_cells(read, rows):
    text = csv(SCORES.cast(float) * pl.when(rows > ROW).then(10).otherwise(1))
    assert [error.rule for error in validate(read(text)).errors] == ["far_from_other_scores"]


def test_an_attribute_on_a_scale_of_its_own_is_not_far(read):
    assert not validate(read(csv(Colour=ROW * 37 % 95))).blocked


@pytest.mark.parametrize("every", [1, 2, 48])
def test_unquoted_decimal_commas_in_any_number_of_rows(read, every):
    lines = CLEAN.with_columns(Comment=None).write_csv().splitlines()
    for row in range(1, 49, every):
        lines[row] = lines[row].replace(".", ",", 1).removesuffix(",")
    assert read("\n".join(lines)).errors[0].rule == "split_number"


def test_a_name_written_once_or_not_at_all(follow, clean):
    once = pl.when(pl.col("Panelist").is_first_distinct()).then("Panelist")
    assert tidy(follow(csv(once), "missing_label")) == clean
    anonymous = follow(csv(pl.when(ROW >= 8).then("Panelist")), "missing_label")
    assert len(anonymous.rows) == 120


def test_an_older_version_of_a_file_is_no_session(follow):
    older = day(1).with_columns(Sweet=pl.when(ROW > 1).then("Sweet").otherwise(pl.lit("1")))
    files = {"a.csv": day(1), "b.csv": day(2), "old/a.csv": older}
    study = follow({name: rows.write_csv() for name, rows in files.items()}, "repeated_rows")
    assert set(study.rows["source_file"]) == {"a.csv", "b.csv"}


def test_a_few_equal_answers_may_be_a_copy_or_not(read, follow):
    text = "Judge,Correct\n" + "".join(f"P{n},{int(n > 1)}\n" for n in range(12))
    files = {"mon.csv": text, "tue.csv": text}
    assert [len(follow(files, "repeated_rows", TRIANGLE, n).rows) for n in (0, 1)] == [12, 24]


def test_a_copy_of_a_tally_is_known_by_its_name(read):
    files = dict.fromkeys(["mon.csv", "mon (1).csv", "tue.csv"], "Correct,Total\n9,18\n")
    assert read(files, TRIANGLE).rows["count"].sum() == 36


def test_ticks_for_the_right_answers_only(follow):
    text = "Judge,Correct\n" + "".join(f"P{n},{'yes' * (n % 3 == 0)}\n" for n in range(30))
    counts = [follow(text, "ambiguous_answer", TRIANGLE, n).rows["correct"].mean() for n in (0, 1)]
    assert counts == pytest.approx([1 / 3, 1])


def test_a_session_in_another_format(follow):
    files = {"day1.csv": day(1).write_csv(), "day2.numbers": "x"}
    assert len(follow(files, "unreadable_file").rows) == 72


def test_a_file_of_another_study(follow, clean):
    files = {"s.csv": CLEAN.write_csv(), "t.csv": "Judge,Product,Eaten\nJ1,x,1\nJ2,x,3\n"}
    assert tidy(follow(files, "ambiguous_table")) == clean


def test_rows_that_were_sorted_above_the_header(read):
    header, *rows = CLEAN.write_csv().splitlines()
    study = read("\n".join([rows[0], header, *rows[1:]]))
    assert (rules(study), study.errors[0].source_row) == ({"rows_above_header": "error"}, 1)


def test_an_empty_ballot_is_an_absence_only_where_ballots_are_usually_marked(read):
    def scores(*columns):
        return len(read(csv(*columns), "blank = 0").rows)

    assert scores(pl.when(ROW != 5).then(SCORES)) == 141
    assert scores(pl.when(pl.col("Product") != "Control").then(SCORES)) == 144
    rare = [pl.when(n == ROW % 9).then(name) for n, name in enumerate(CLEAN.columns[-3:])]
    assert scores(*rare) == 144


@pytest.mark.parametrize("value", [pl.lit("#REF!"), pl.format("2026-03-1{}", ROW * 7 % 9)])
def test_a_column_that_a_spreadsheet_has_spoilt(read, value):
    assert rules(read(csv(Bitter=value))) == {"not_a_number": "error"}


def test_a_first_ballot_in_words_is_no_header(read):
    words = dict(
        zip(
            CLEAN.columns[-3:],
            ["Like slightly", "Like moderately", "Dislike slightly"],
            strict=True,
        )
    )
    text = csv(
        *(pl.when(ROW > 0).then(name).otherwise(pl.lit(word)) for name, word in words.items())
    )
    assert len(read(text).rows) == 144


def test_an_attribute_that_is_named_like_a_product(follow):
    rows = CLEAN.rename({"Bitter": "Cheese"}).partition_by(
        "Product", as_dict=True, include_key=False
    )
    study = follow(
        {f"{name}.csv": own.write_csv() for (name,), own in rows.items()}, "missing_role"
    )
    assert (study.rows["product"].n_unique(), "Cheese" in study.rows["attribute"]) == (4, True)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (CLEAN.write_csv() + "001,1,2\n", "ragged_row"),
        (CLEAN.write_csv().replace("\n001", '\n"001', 1), "broken_quotes"),
        ("007,1,1,Fig,1.5,2.5,3.5\n" + CLEAN.write_csv(), "rows_above_header"),
        (CLEAN.write_csv().replace("Bitter", "Sweet", 1), "repeated_header"),
    ],
    ids=lambda given: given[:17],
)
def test_a_fault_in_the_export_has_a_way_out_in_the_settings(follow, text, rule):
    assert len(follow(text, rule).rows) == 144
