import datetime
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from dagster_taste.studies.reading import read_study
from tests.helpers import CLEAN, rules, tidy

CASES = Path(__file__).parents[1] / "cases"
HEAD = "Panelist,Product,Sweet,Sour\n"


def sittings(study):
    return sorted(study.rows.select("session", "replicate").unique().rows())


def day(session):
    return CLEAN.filter(Session=session).drop("Session").write_csv()


@pytest.mark.parametrize("case", sorted((CASES / "same").iterdir()), ids=lambda path: path.name)
def test_other_ways_of_saving_give_the_same_rows(case, clean):
    study = read_study(case)
    assert tidy(study) == clean
    assert set(rules(study).values()) <= {"note"}
    assert "@" not in str(study.findings)


def test_labels_stay_text(clean):
    assert len(clean) == 144
    assert clean[0] == ("001", "1", "1", 1, "Crème", "Bitter", 5.2, *[None] * 4)
    assert "NA" in {row[0] for row in clean}


def test_merged_spellings_and_copied_files_are_noted():
    assert "respelt_label" in rules(read_study(CASES / "same/stray-case-and-spaces.csv"))
    study = read_study(CASES / "same/file-dropped-twice")
    assert rules(study) == {"duplicate_file": "note"}
    assert set(study.rows["source_file"]) == {"day1.csv", "day2.csv"}


def test_each_file_is_a_session_in_natural_order(read):
    study = read({"day9.csv": day("1"), "day10.csv": day("2")})
    assert sittings(study) == [("day10", "2"), ("day9", "1")]


def test_stacked_tables_are_sessions_but_pages_are_not(read, clean):
    assert sittings(read(f"Monday\n{day('1')}\nTuesday\n{day('2')}")) == [
        ("s #1", "1"),
        ("s #2", "2"),
    ]
    assert tidy(read(CLEAN.head(20).write_csv() + CLEAN.tail(28).reverse().write_csv())) == clean


def test_a_file_per_panelist_is_not_a_session(read, clean):
    ballots = CLEAN.rename({"Session": "Rep"}).partition_by("Panelist", as_dict=True)
    assert tidy(read({f"{who}.csv": rows.write_csv() for (who,), rows in ballots.items()})) == clean
    bare = {f"{who}.csv": rows.drop("Panelist").write_csv() for (who,), rows in ballots.items()}
    assert rules(read(bare)) == {"missing_role": "error"}
    assert tidy(read(bare, '[columns]\npanelist = "(file)"')) == clean


def test_a_product_at_two_positions_is_two_replicates(read):
    study = read("Judge,Order,Sample,Sweet\nA,3,x,1\nA,2,y,2\nA,1,x,3\n")
    assert study.rows.select("session", "replicate", "score").rows() == [
        ("1", "2", 1),
        ("1", "1", 2),
        ("1", "1", 3),
    ]


def test_columns_match_by_name_across_files(read, clean):
    second = CLEAN.filter(Session="2").select(CLEAN.columns[::-1]).rename({"Sweet": "SWEET"})
    files = {"a.csv": CLEAN.filter(Session="1").write_csv(), "b.csv": second.write_csv()}
    assert tidy(read(files)) == clean


def test_parquet(read, tmp_path, clean):
    CLEAN.cast({"Session": pl.Float64, "Sweet": pl.Float64}).write_parquet(tmp_path / "[s].parquet")
    assert tidy(read({})) == clean


def test_workbook_merges_rows_and_dates(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet("Day")
        sheet.write_row("B3", ["Panelist", "Product", "Sweet"])
        sheet.merge_range("B4:B6", 7, None)
        sheet.write_column("C4", ["x", "y", "z"])
        sheet.write_column("D4", [1.5, 2])
        sheet.write("D6", datetime.date(2026, 2, 5), book.add_format({"num_format": "d.m"}))
    study = read({})
    assert study.rows.select("panelist", "score", "source_row").rows() == [
        ("7", 1.5, 4),
        ("7", 2, 5),
    ]
    assert "s.xlsx [Day], row 6, column Sweet" in study.findings[0].message


def test_missing_markers_and_blank(read):
    text = HEAD + "A,x,NA,1\nA,y,,-\nA,z,2,3\n"
    assert read(text).rows["score"].to_list() == [1, 2, 3]
    assert read(text, "blank = 0").rows["score"].to_list() == [1, 0, 2, 3]


def test_headers_are_never_patterns(read):
    study = read("Panelist,Product,^S.*$,*,{x},Green notes,score\nA,x,1,2,3,4,5\n")
    assert study.rows["attribute"].to_list() == ["^S.*$", "*", "{x}", "Green notes", "score"]


def test_numbers_that_are_not_scores_are_left_out(read, clean):
    text = CLEAN.with_columns(
        Line=pl.int_range(pl.len()),
        Sugar=pl.col("Product").rank("dense"),
        Years=pl.col("Panelist").rank("dense"),
    ).write_csv()
    study = read(text)
    assert tidy(study) == clean
    assert [f.severity for f in study.findings if "Sugar" in f.message] == ["note"]
    assert "Sugar" in read(text, 'attributes = ["Sugar"]').rows["attribute"]
    assert not read(text, 'ignore = ["Sugar", "Years"]').findings


def test_summary_rows_and_footers_are_not_scores(read, clean):
    study = read(CLEAN.write_csv() + "Mean,,,Control,2,7,5\nSD,,,,1,1,1\n\nExported on Monday\n")
    assert tidy(study) == clean
    assert rules(study) == {"remark_rows": "note"}


def test_addresses_are_not_kept(read):
    study = read(HEAD + "ann@example.org,x,1,2\n")
    assert set(study.rows["panelist"]) == {"ann"}


def test_exclusions_keep_their_rows(read):
    toml = '[[exclude]]\npanelist = "zoë"\nsession = 2\nreason = "a cold"\n'
    study = read(CLEAN.write_csv(), toml + '[[exclude]]\npanelist = "P9"\nreason = "absent"')
    assert (len(study.rows), len(study.included)) == (144, 132)
    assert set(study.rows["excluded"]) == {None, "a cold"}
    assert rules(study) == {"excluded": "note", "unused_setting": "warning"}


def test_other_files_are_noted_and_lock_files_are_not(read):
    study = read({"s.csv": CLEAN.write_csv(), "plan.pdf": "x", "~$s.xlsx": "x", ".hidden.csv": "x"})
    (note,) = study.findings
    assert note.message.startswith("Not read: plan.pdf.")


def test_a_labs_column_names_need_not_fit_every_study(clean):
    lab = {"columns": {"panelist": "NJ"}, "ignore": ["Liking"]}
    study = read_study(CASES / "clean.csv", lab)
    assert (tidy(study), study.findings) == (clean, ())


def test_a_named_encoding(read):
    text = HEAD + "".join(f"Иванова,Шоколад {n},1,2\n" for n in range(9))
    study = read({"s.csv": text.encode("cp1251")}, 'encoding = "cp1251"')
    assert set(study.rows["panelist"]) == {"Иванова"}


@pytest.mark.parametrize(
    ("files", "toml", "rule", "words"),
    [
        ({}, "", "no_data", "no data files"),
        ("", "", "no_data", "empty"),
        ({"s.xlsx": "not a workbook"}, "", "unreadable_file", "s.xlsx"),
        ({"s.parquet": "not parquet"}, "", "unreadable_file", "s.parquet"),
        (HEAD, "scale = [", "bad_settings", "TOML"),
        (HEAD + "A,x\0,1,2\n", "", "unreadable_file", "row 2"),
        (HEAD, 'encoding = "klingon"', "bad_settings", "klingon"),
        (HEAD + "A,x,1,2\n", '[columns]\nsession = "Tag"', "missing_role", "Tag"),
        (HEAD + 'A,x,1,2\nA,"y,1,2\nA,z,1,2\n', "", "broken_quotes", "row 3"),
        (HEAD + "A,x,1,2\nA,y,1,5,2\nA,z,1,2\n", "", "ragged_row", "row 3 is longer"),
        (HEAD + "A,x,1,2\n,y,1,2\n", "", "missing_label", "row 3"),
        (HEAD + "A,x,1,2\nA,y,inf,2\n", "", "not_a_number", "row 3, column Sweet"),
        (HEAD + "A,x,1 - weak,2\nA,y,7 - strong,2\n", "", "not_a_number", "1 - weak"),
        ("Judge,Sample,Sweet,sweet\nA,x,1,2\n", "", "repeated_header", "Sweet"),
        ("Judge,Sample,Rank,Sweet\nA,x,1.5,2\n", "", "not_a_position", "1.5"),
        ("Judge,Sample,Product,S\nA,1,x,1\nA,2,x,2\n", "", "ambiguous_role", 'product = "Sample"'),
    ],
)
def test_bad_input_is_an_error_that_says_where(read, files, toml, rule, words):
    (error,) = [f for f in read(files, toml).findings if f.severity == "error"]
    assert error.rule == rule
    assert words in error.message
