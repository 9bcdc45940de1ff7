"""Small studies that stand for what real labs' files hold, and the advice that they get."""

import csv
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from dagster_taste.cli.check import check
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study
from tests.helpers import offered

CASES = Path(__file__).parents[1] / "field-cases"
EXPECTED = list(csv.DictReader((CASES / "expected.csv").read_text(encoding="utf-8").splitlines()))


def checked(path, *options):
    return CliRunner().invoke(check, [str(path), *options])


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["case"])
def test_each_case_has_its_outcome(case):
    path, outcome = CASES / case["case"], case["outcome"]
    result = checked(path, "--rows")
    assert result.exit_code == (outcome == "blocked"), result.output
    assert "@" not in result.stdout
    if outcome == "same":
        assert result.stdout == checked(CASES.parent / "cases/clean.csv", "--rows").stdout
    elif outcome == "read":
        assert case["shows"] in result.stdout
    else:
        severity = "error" if outcome == "blocked" else "warning"
        found = [f.message for f in validate(read_study(path)).findings if f.severity == severity]
        assert any(case["shows"] in message for message in found), found
    if case["rows"]:
        assert len(result.stdout.splitlines()) - 1 == int(case["rows"])
    if case["kind"]:
        assert checked(path).stdout.splitlines()[0] == f"{case['case']}: {case['kind']}"


@pytest.mark.parametrize("name", [c["case"] for c in EXPECTED if c["outcome"] == "blocked"])
def test_the_settings_that_a_message_prints_make_the_study_read(name):
    (error,) = validate(read_study(CASES / name)).errors
    # A log of clicks is of a kind that is not analysed.
    assert bool(offered(error)) == (name != "click-log")
    for lines in (each for each in offered(error) if "..." not in str(each)):
        study = validate(read_study(CASES / name, given=lines))
        assert error.rule not in [each.rule for each in study.errors]
        assert not (lines == error.offer and study.blocked)


@pytest.mark.parametrize(
    "name",
    ["product-in-header", "folder-per-panelist", "product-as-suffix", "panelist-in-header"],
)
def test_the_first_layout_offered_is_the_right_one(name, tmp_path):
    shutil.copytree(CASES / name, tmp_path / name, ignore=shutil.ignore_patterns("study.toml"))
    lines = read_study(tmp_path / name).errors[0].offer
    assert read_study(tmp_path / name, given=lines).rows.equals(read_study(CASES / name).rows)
