"""Identification, as in a recruits' screening: people say what each sample is."""

from dagster_taste.analyses.identification import Identification
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import words
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("identification",),
    model_version="3",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "session", "product_a", "answer", "correct"),
    suites=(SUITES / "identification.json",),
    frames=checks.frames,
    analyses=(Identification(),),
    also_named={
        "panelist": words("recruit candidate"),
        "product": words("served stimulus actual truth solution odour odor aroma taste"),
        "answer": words("identified identifiedas named takenfor guess perceived choice"),
    },
    answer_column="correct",
    instructions={"identification": "Taste in this order, and write what each sample is."},
)
