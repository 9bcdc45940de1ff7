"""Preference trials: people choose one of two products."""

from dagster_taste.analyses.preference import tables
from dagster_taste.analyses.preference.headlines import MEASURE, answers
from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import each, words
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("preference",),
    model_version="2",
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "pair", "product_a", "product_b", "choice", "count"),
    suites=(SUITES / "preference.json", SUITES / "trial.json"),
    measures=(MEASURE,),
    tables=declared_in(tables),
    answers=answers,
    settings=TrialSettings,
    roles={
        "choice": each("choice preferred chosen", "- product sample")
        + words("preference prefer prefers winner answer response")
    },
    answer_column="choice",
)
