"""Identification, as in a recruits' screening: people say what each sample is."""

from dagster_taste.analyses.identification.settings import IdentificationSettings
from dagster_taste.analyses.qualification.headlines import qualification_answers
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import words
from dagster_taste.report.scored import panel_answers
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("identification",),
    model_version="2",
    rows=JUDGEMENTS,
    row_columns=("panelist", "session", "product_a", "answer", "correct"),
    suites=(SUITES / "identification.json",),
    measures=(),
    answers=lambda tables: [*qualification_answers(tables), *panel_answers(tables)],
    settings=IdentificationSettings,
    also_named={
        "panelist": words("recruit candidate"),
        "product": words("served stimulus actual truth solution odour odor aroma taste"),
        "answer": words("identified identifiedas named takenfor guess perceived choice"),
    },
    answer_column="correct",
)
