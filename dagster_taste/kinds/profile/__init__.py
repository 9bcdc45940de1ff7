"""Descriptive profiles: a trained panel scores products on attributes."""

from dagster_taste.kinds.contract import Kind
from dagster_taste.quality.answers import product_answers, qualification_answers
from dagster_taste.report.scored import SCORE_DIFFERENCE, panel_answers, score_answer
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from dagster_taste.validation.suites import SUITES
from . import tables
from .settings import ProfileSettings

KIND = Kind(
    package=__name__,
    names=("profile",),
    model_version="5",
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "profile.json", SUITES / "lots.json"),
    measures=(SCORE_DIFFERENCE,),
    answers=lambda results: [
        *product_answers(results),
        *qualification_answers(results),
        *panel_answers(results),
        # Pairs of ages say less than the trends do.
        *[score_answer(results["product_differences"])] * results["shelf_life"].is_empty(),
    ],
    tables=declared_in(tables),
    settings=ProfileSettings,
)
