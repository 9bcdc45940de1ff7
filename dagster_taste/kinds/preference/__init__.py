"""Preference trials: people choose one of two products."""

from dagster_taste.analyses.preference import Preference
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import each, words
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("preference",),
    model_version="2",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "pair", "product_a", "product_b", "choice", "count"),
    suites=(SUITES / "preference.json", SUITES / "trial.json"),
    frames=checks.frames,
    analyses=(Preference(),),
    roles={
        "choice": each("choice preferred chosen", "- product sample")
        + words("preference prefer prefers winner answer response")
    },
    answer_column="choice",
    instructions={
        "preference": "Taste from left to right. Write first or second for the one that you prefer."
    },
)
