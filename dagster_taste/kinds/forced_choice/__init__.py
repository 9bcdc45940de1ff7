"""Forced-choice trials, such as the triangle test: each answer is right or wrong."""

from dagster_taste.analyses.forced_choice import ForcedChoice
from dagster_taste.kinds.contract import Kind
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("triangle", "duo-trio", "tetrad", "2-afc", "3-afc"),
    model_version="2",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "product_a", "product_b", "correct", "count"),
    suites=(SUITES / "forced-choice.json", SUITES / "trial.json"),
    frames=checks.frames,
    analyses=(ForcedChoice(),),
    answer_column="correct",
)
