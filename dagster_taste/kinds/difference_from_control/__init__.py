"""Difference from control: people score lots, and a blind control, against a reference."""

from dagster_taste.analyses.difference_from_control.settings import DifferenceSettings
from dagster_taste.analyses.qualification.headlines import product_answers
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import each, words
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("difference-from-control",),
    model_version="2",
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "lots.json"),
    measures=(SCORE_DIFFERENCE,),
    answers=lambda tables: list(product_answers(tables)),
    settings=DifferenceSettings,
    also_named={
        "product": each("lot batch", "- number no nr id code"),
        "session": words("day date"),
    },
)
