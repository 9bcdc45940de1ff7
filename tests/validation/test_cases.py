from pathlib import Path

import pytest

from dagster_taste import kinds
from dagster_taste.studies.fitting import validate
from dagster_taste.studies.reading import read_study
from dagster_taste.validation.suites import by_check

CASES = Path(__file__).parents[1] / "cases"

BLOCKED = {
    "off-the-scale": ("scores_within_scale", "scores.csv, row 9", "Sweet", "77", "0 to 10"),
    "slipped-decimal-no-scale": ("scores_within_scale", "row 9", "Sweet", "77", "scale ="),
    "text-in-a-score": ("readable", "scores.csv, row 13", "Bitter", "5..2"),
    "two-answers-one-serving": ("servings_answered_once", "rows 5 and 50"),
    "no-panelist-column": ("required_roles", "Position, Product", "[columns]", "panelist ="),
    "one-product": ("enough_panelists_and_products", "needs two products"),
    "disconnected": ("connected_design", "(012 and Crème)", "(B 7 and Control)"),
    "header-only": ("readable", "has no scores"),
    "cut-off-mid-row": ("readable", "row 42 is shorter than the header"),
    "misspelt-setting": ("readable", "'scael'", "'scale'"),
}
WARNED = {
    "same-order-for-everyone": ("order_balance", "confounded with product"),
    "missed-session": ("completeness", "015"),
    "one-replicate": ("enough_panelists_and_products", "Noise cannot be told from disagreement"),
    "flat-liner": ("plausibility", "002 gave 5"),
    "constant-attribute": ("plausibility", "Rancid"),
    "copied-ballots": ("plausibility", "001", "002"),
    "misspelt-product": ("plausibility", "Contorl", "Control"),
}
OUTCOMES = [(f"blocked/{case}", "error", *BLOCKED[case]) for case in BLOCKED] + [
    (f"warned/{case}.csv", "warning", *WARNED[case]) for case in WARNED
]


def concerns(study):
    return [finding for finding in study.findings if finding.severity != "note"]


@pytest.mark.parametrize("outcome", OUTCOMES, ids=lambda outcome: outcome[0])
def test_each_case_has_one_finding_that_names_its_cause(outcome):
    case, severity, check, *words = outcome
    (finding,) = concerns(validate(read_study(CASES / case)))
    assert finding.severity == severity
    assert by_check([finding], kinds.named("profile").suites)[check] == [finding]
    assert [word for word in words if word not in finding.message] == []


def test_a_clean_study_has_no_findings():
    assert validate(read_study(CASES / "clean.csv")).findings == ()


def test_a_finding_carries_its_file_and_row():
    (finding,) = validate(read_study(CASES / "blocked/off-the-scale")).findings
    assert (finding.source_file, finding.source_row) == ("scores.csv", 9)


@pytest.mark.parametrize(
    ("name", "rows", "warnings"),
    [
        ("chocolates", 29 * 6 * 2 * 14, []),
        ("bread", 8 * 5 * 2 * 10, []),
        ("wine", 14 * 8 * 3 * 20 - 202, ["missed_servings"]),
        ("tv", 8 * 12 * 2 * 15, []),
        ("chemosens", 16 * 6 * 3 * 12, []),
        ("coffee", 70 * 3 * 26, ["one_replicate"]),
        ("bay-leaf", 112, []),
        ("pudding", 45, []),
        ("bars-three-countries", 18, []),
        ("subtle-difference", 120, []),
    ],
)
def test_public_studies_read_as_they_are(shared, name, rows, warnings):
    study = validate(read_study(shared / "data" / name))
    assert len(study.rows) == rows
    assert [finding.rule for finding in concerns(study)] == warnings


def test_bay_leaf_choices(shared):
    choices = read_study(shared / "data/bay-leaf").rows["choice"]
    assert dict(choices.value_counts().rows()) == {"bay leaf": 60, "control": 47, None: 5}
