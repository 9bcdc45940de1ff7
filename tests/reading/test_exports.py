"""What real exports and hand-kept workbooks hold besides the scores."""

import io
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from dagster_taste.studies.reading import read_study
from tests.helpers import CLEAN, offered, rules, tidy

HERE = Path(__file__).parent
ROW = pl.int_range(pl.len())
SCORED = pl.col("Sweet", "Bitter", "Cocoa aroma").cast(float)
MERGED = [("7", "x", 1.5, 3), ("7", "y", 2, 4), ("8", "x", 3, 5)]


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "s.xlsx") as workbook:
            for name, table in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate([table.columns, *table.rows()]):
                    sheet.write_row(number, 0, row)
                if name == "Hidden":
                    sheet.hide()
        return read_study(tmp_path)

    return book


def test_a_sep_line(read, clean):
    assert tidy(read("sep=;\n" + CLEAN.write_csv(separator=";").replace(".", ","))) == clean


@pytest.mark.parametrize(
    ("header", "attributes"),
    [
        ("Judge,Sample,Aroma,,Taste\n,,Sweet,Nut,Sweet", ["Aroma Sweet", "Nut", "Taste Sweet"]),
        (",,Aroma,,Taste\nJudge,Sample,Sweet,Nut,Sweet", ["Aroma Sweet", "Nut", "Taste Sweet"]),
        ("Judge,Sample,Sweet,Nut,Sour\n,,0-10,0-10,(cm)", ["Sweet", "Nut", "Sour"]),
    ],
)
def test_two_row_headers(read, header, attributes):
    study = read(header + "\nA,x,1,2,3\n")
    assert study.rows.select("attribute", "score").rows() == list(
        zip(attributes, [1, 2, 3], strict=True)
    )
    assert not study.findings


@pytest.mark.parametrize(
    "rows",
    [
        "Panel mean,1,1,Control,2,7,5\nStd. Dev.,1,1,Control,1,1,1",
        "001,1,,Average,2,7,5",
        "001,Mean,,Control,2,7,5",
        "001 Total,,,,20,70,50\nGrand Total,,,,20,70,50",
    ],
)
def test_rows_of_means_are_not_scores(read, clean, rows):
    assert tidy(read(CLEAN.write_csv() + rows)) == clean


def test_max_is_a_person_and_total_a_product(read):
    assert len(tidy(read("Judge,Sample,Sweet\nSD,Total,1\nMax,Total,2\nMean,Total,1.5\n"))) == 2


@pytest.mark.parametrize(
    ("header", "values", "severity"),
    [
        ("Record", ROW * 5 % 48 + 1, None),
        ("Response time", ROW * 7 % 41 + 15, None),
        ("Time", pl.format("10:{}", ROW + 10), None),
        ("Date", 46083 + ROW % 2, None),
        ("Blinding", ROW * 37 % 800 + 101, "note"),
        ("Progress", pl.lit(100), None),
        ("Cup number", pl.col("Position"), None),
        ("Average", pl.mean_horizontal(SCORED).round(1), "note"),
        ("Comments", pl.when(ROW % 9 == 0).then(pl.lit("10/10")), None),
        ("Total score", pl.sum_horizontal(SCORED).round(1), "note"),
    ],
)
def test_other_numbers_are_left_out(read, clean, header, values, severity):
    study = read(CLEAN.with_columns(values.alias(header)).write_csv())
    assert tidy(study) == clean
    assert rules(study).get("column_left_out") == severity


def test_attributes_that_sound_like_bookkeeping(read):
    headers = ["Noise", "Melting time", "Aged", "Acid", "Overall", "Total intensity"]
    headers += ["Date", "Duration", "Dried date", "Overall flavour, or comment"]
    study = read(
        CLEAN.with_columns(pl.col("Sweet").shuffle(1).alias(h) for h in headers).write_csv()
    )
    assert set(headers) <= set(study.rows["attribute"])


def test_typeset_numbers(read):
    study = read("Judge;Sample;A;B;C;D\nA;x;−1,5;–2;\u00a03\u00a0;1\u202f200\n")
    assert study.rows["score"].to_list() == [-1.5, -2, 3, 1200]


def test_spellings_of_a_date_are_one_session_and_days_are_in_order(read):
    days = ["28/02/2026", "28/02/2026", "2026-02-28", "28-Feb-26", "02/03/2026", "2.3.2026"]
    lines = (f"{who},x,{day},1\n" for who, day in zip("ABCDAB", days, strict=True))
    study = read("Judge,Sample,Session,Sweet\n" + "".join(lines))
    expected = [("28/02/2026", "1")] * 4 + [("02/03/2026", "2")] * 2
    assert study.rows.select("session", "replicate").rows() == expected


def test_a_date_that_may_be_either_is_refused(read):
    study = read("Judge,Sample,Session,Sweet\nA,x,02/03/2026,1\nB,x,2026-03-02,1\n")
    assert rules(study) == {"ambiguous_date": "error"}


@pytest.mark.parametrize(
    "broken",
    [CLEAN.drop("Panelist"), CLEAN.rename({"Product": "Choc"}), CLEAN.drop("Panelist", "Product")],
)
def test_a_sheet_of_scores_without_a_role_blocks(book, broken):
    study = book(One=CLEAN, Two=broken)
    assert rules(study) == {"missing_role": "error"}
    assert "s.xlsx [Two]" in study.findings[0].message


def test_a_sheet_of_answers_without_a_role_blocks(book):
    trial = pl.DataFrame({"Judge": ["A"], "product_a": "x", "product_b": "y", "choice": "x"})
    assert rules(book(One=trial, Two=trial.rename({"choice": "pick"}))) == {"missing_role": "error"}


def test_summary_and_hidden_sheets_are_not_scores(book, clean):
    each = CLEAN.drop("Session", "Position").unique(["Panelist", "Product"])
    products = each.drop("Panelist").unique("Product")
    study = book(Data=CLEAN, Means=each, Sheet3=products, Hidden=each)
    assert tidy(study) == clean
    assert len(study.findings) == 3


def test_xls_with_merged_cells():
    rows = read_study(HERE / "merged.xls").rows
    assert rows.select("panelist", "product", "score", "source_row").rows() == MERGED


def test_ods_with_merged_cells(tmp_path, write_ods):
    table = [[], ["Judge", "Sample", "Sweet"], [7, "x", 1.5], [None, "y", 2], [8, "x", 3]]
    write_ods(tmp_path / "s.ods", table, {(2, 0): 'table:number-rows-spanned="2"'})
    rows = read_study(tmp_path).rows
    assert rows.select("panelist", "product", "score", "source_row").rows() == MERGED


def test_a_damaged_ods_is_an_error(tmp_path):
    with zipfile.ZipFile(tmp_path / "s.ods", "w") as archive:
        archive.writestr("content.xml", "<cut")
    assert rules(read_study(tmp_path)) == {"unreadable_file": "error"}


def test_single_precision_parquet(tmp_path, clean):
    CLEAN.cast({"Bitter": pl.Float32}).write_parquet(tmp_path / "s.parquet")
    assert tidy(read_study(tmp_path)) == clean


def test_full_width_letters_are_the_same_label(read):
    study = read("Judge,Sample,Sweet\nA,ab,1\nB,ab,2\nC,ａｂ,3\n")
    assert set(study.rows["product"]) == {"ab"}


def test_a_sheet_named_summary_that_has_every_column(book, tmp_path):
    (error,) = book(Data=CLEAN.head(24), Summary=CLEAN.tail(24)).errors
    assert [len(read_study(tmp_path, given=lines).rows) for lines in offered(error)] == [72, 144]


def test_a_choice_of_sheets(book, tmp_path, clean):
    book(Draft=CLEAN.head(9), Hidden=CLEAN)
    assert tidy(read_study(tmp_path, given={"layout": {"sheets": ["hidden"]}})) == clean
    assert read_study(tmp_path, given={"layout": {"sheets": ["Hidden", "Day 2"]}}).blocked


SHOWN = [("001", "P07", 52), ("002", "P07", 7.25)]


def shown(study):
    assert rules(study) == {"hidden_cells": "warning"}
    assert "1 hidden row" in study.findings[0].message
    return study.rows.select("panelist", "product", "score").rows()


def test_xlsx_is_read_as_it_is_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for column, code in enumerate(["000", '"P"00', "0%"]):
            sheet.set_column(column, column, None, workbook.add_format({"num_format": code}))
        for number, row in enumerate([["Judge", "Sample", "Sweet"], [1, 7, 0.52], [2, 7, 0.0725]]):
            sheet.write_row(number, 0, row)
        sheet.set_row(2, None, None, {"hidden": True})
    assert shown(read_study(tmp_path)) == SHOWN


def test_xls_is_read_as_it_is_shown():
    assert shown(read_study(HERE / "formatted.xls")) == SHOWN


def test_ods_is_read_as_it_is_shown(tmp_path, write_ods):
    write_ods(tmp_path / "plain.zip", [["Judge", "Sample", "Sweet"], [1, 7, 0.52], [2, 7, 0.0725]])
    edits = {
        ">1<": ">001<",
        ">2<": ">002<",
        ">7<": ">P07<",
        '"float" office:value="0.': '"percentage" office:value="0.',
    }
    with (
        zipfile.ZipFile(tmp_path / "plain.zip") as plain,
        zipfile.ZipFile(tmp_path / "s.ods", "w") as ods,
    ):
        for name in plain.namelist():
            xml = (
                plain.read(name)
                .decode()
                .replace(
                    "-row><table:table-row", '-row><table:table-row table:visibility="filter"', 1
                )
            )
            for old, new in edits.items():
                xml = xml.replace(old, new)
            ods.writestr(name, xml)
    assert shown(read_study(tmp_path / "s.ods")) == SHOWN


@pytest.mark.parametrize(("value", "found"), [(0, {"formula_without_value": "error"}), (3, {})])
def test_a_formula_counts_once_it_is_calculated(tmp_path, value, found):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("A1", ["Judge", "Sample", "Sweet"])
        sheet.write_row("A2", ["A", "x"])
        sheet.write_formula("C2", "=1+2", None, value)
    assert rules(read_study(tmp_path)) == found


def test_valid_utf8_is_utf8_whatever_the_code_page(read):
    text = "Judge,Sample,Sweet\nЯна,Fizz®,1\n"
    study = read(
        {"a.csv": text, "b.csv": text.replace("1", "2").encode("cp1251")}, 'encoding = "cp1251"'
    )
    assert study.rows.select("panelist", "product").unique().rows() == [("Яна", "Fizz®")]


def test_an_xls_with_a_theme_inside_keeps_its_formats(read):
    plain = (Path(__file__).parent / "formatted.xls").read_bytes()
    theme = io.BytesIO()
    with zipfile.ZipFile(theme, "w") as archive:
        archive.writestr("theme/theme1.xml", "<theme/>")
    assert zipfile.is_zipfile(io.BytesIO(themed := plain + theme.getvalue()))
    assert read({"s.xls": themed}).rows.equals(read({"s.xls": plain}).rows)
