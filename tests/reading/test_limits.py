"""Past a limit the refusal is clear, and comes before the rest is read."""

import zipfile

import polars as pl
import pytest
import xlsxwriter

from dagster_taste.reading import limits
from dagster_taste.studies.reading import read_study


def refusal(study):
    (error,) = study.findings
    assert error.rule == "too_large"
    return error.message


def wide(rows, attributes):
    header = ",".join(["Judge", "Sample", *(f"A{n}" for n in range(attributes))])
    return header + "\n" + "".join(f"P{n},x{',1' * attributes}\n" for n in range(rows))


def test_a_large_file(tmp_path):
    with (tmp_path / "s.csv").open("wb") as file:
        file.truncate(100_000_001)
    assert "100 MB" in refusal(read_study(tmp_path))


def test_packed_files_are_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    with zipfile.ZipFile(tmp_path / "s.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 60_000)
    pl.DataFrame({"a": [f"{n:0900}" for n in range(99)]}).write_parquet(tmp_path / "s.parquet")
    for file in tmp_path.iterdir():
        assert file.stat().st_size < 50_000
        assert "holds more than" in refusal(read_study(file))


def test_a_stray_cell_far_from_the_table(tmp_path, write_ods):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Judge")
        sheet.write("XFD1048576", 1)
    assert "row 1,048,576 and column 16,384" in refusal(read_study(tmp_path / "s.xlsx"))
    far = {(0, 0): 'table:number-columns-repeated="16383"'}
    write_ods(tmp_path / "s.ods", [[None, 1], *[[1]] * 700], far)
    assert "column 16,384" in refusal(read_study(tmp_path / "s.ods"))


def test_formatting_far_from_the_table_is_harmless(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Judge", "Sample", "Sweet"])
        sheet.write_row("A2", ["A", "x", 1])
        sheet.write_blank("XFD9000", None, book.add_format({"bold": True}))
    assert len(read_study(tmp_path).rows) == 1


def test_scores_add_up_over_files_and_later_files_are_not_opened(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCORES", 100)
    assert len(read({"a.csv": wide(10, 10)}).rows) == 100
    long = "Judge,Sample,Attribute,Score\nA,x,Sweet,1\n"
    assert "With b.csv" in refusal(read({"b.csv": long, "c.xlsx": "damaged"}))


def test_blanks_count_as_scores(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCORES", 99)
    assert "100 scores" in refusal(read(wide(10, 10).replace(",1", ","), "blank = 0"))


def test_attributes(read):
    def long(count):
        return "Judge,Sample,Attribute,Score\n" + "".join(f"A,x,a{n},1\n" for n in range(count))

    assert len(read(long(500)).rows) == 500
    assert "501 attributes" in refusal(read(long(501)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (wide(1, 2_000), "2000 columns"),
        (wide(2_000, 1) + "," * 2_000_000, "too long"),
        (wide(100_000, 1) + "," * 1_900, "25,000,000 cells"),
    ],
    ids=["columns", "line", "padding"],
)
def test_shapes_that_would_fill_the_memory(read, text, words):
    assert words in refusal(read(text))
