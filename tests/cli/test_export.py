import datetime

import openpyxl
import pytest
from click.testing import CliRunner

from dagster_taste.cli import main
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import publish_study
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import JUDGEMENTS, PRODUCT_DIFFERENCES

NAMES = ["=1+1", "{=1+1}", "https://example.org", "012", "<r><t>&</r>", "<script>alert(1)</script>"]


@pytest.fixture
def export(tmp_path):
    rows = [{"product_a": name, "estimate": 1.5, "hi": float("inf")} for name in NAMES]
    settings = StudySettings(date=datetime.date(2026, 3, 2))
    study = Study("=odd", "triangle", settings, JUDGEMENTS.frame())
    publish_study(
        Lab.at(tmp_path), StagedStudy("", study, Results(PRODUCT_DIFFERENCES.named(rows)))
    )
    return lambda study, out: CliRunner().invoke(
        main, ["--lab", str(tmp_path), "export", study, "--out", str(tmp_path / out)]
    )


def test_names_stay_text_and_numbers_stay_numbers(export, tmp_path):
    assert export("=odd", "out.xlsx").exit_code == 0
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["studies", "product_differences", "revisions", "about"]
    columns = {cells[0].value: cells[1:] for cells in book["product_differences"].columns}
    assert [cell.value for cell in columns["product_a"]] == NAMES
    assert {(c.data_type, c.hyperlink) for c in columns["product_a"] + columns["study"]} == {
        ("s", None)
    }
    assert [columns[name][0].value for name in ("estimate", "lo", "hi")] == [1.5, None, "infinity"]
    assert book["studies"]["D2"].value == datetime.datetime(2026, 3, 2)


@pytest.mark.parametrize(
    ("study", "out", "words"),
    [
        ("other", "a.xlsx", "Its studies: =odd"),
        ("=odd", "a.csv", ".xlsx"),
        ("=odd", "inbox/a.xlsx", "inbox"),
    ],
)
def test_wrong_usage_writes_nothing(export, tmp_path, study, out, words):
    result = export(study, out)
    assert (result.exit_code, words in result.output) == (2, True)
    assert not (tmp_path / out).exists()
