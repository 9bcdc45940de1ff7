"""Descriptive profiles: a trained panel scores products on attributes."""

from dagster_taste.kinds.contract import Kind
from dagster_taste.report.scored import SCORE_DIFFERENCE, panel_answers, score_answer
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import SCORES
from dagster_taste.validation.suites import SUITES
from . import tables
from .settings import ProfileSettings

KIND = Kind(
    package=__name__,
    names=("profile",),
    model_version="2",
    rows=SCORES,
    row_columns=(*SCORES.key, "score"),
    suites=(SUITES / "profile.json",),
    measures=(SCORE_DIFFERENCE,),
    answers=lambda results: [*panel_answers(results), score_answer(results["product_differences"])],
    tables=declared_in(tables),
    settings=ProfileSettings,
)
