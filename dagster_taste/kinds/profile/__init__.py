"""Descriptive profiles: a trained panel scores products on attributes."""

from dagster_taste.analyses.profiling import tables
from dagster_taste.analyses.profiling.headlines import answers
from dagster_taste.analyses.profiling.settings import ProfileSettings
from dagster_taste.kinds.contract import Kind
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("profile",),
    model_version="6",
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "profile.json", SUITES / "lots.json"),
    measures=(SCORE_DIFFERENCE,),
    answers=answers,
    tables=declared_in(tables),
    settings=ProfileSettings,
    grades_people=True,
)
