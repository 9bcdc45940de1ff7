"""Forced-choice trials, such as the triangle test: each answer is right or wrong."""

from dagster_taste.analyses.forced_choice import ForcedChoice
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import each
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("triangle", "duo-trio", "tetrad", "2-afc", "3-afc"),
    model_version="3",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "product_a", "product_b", "correct", "count"),
    suites=(SUITES / "forced-choice.json", SUITES / "trial.json"),
    frames=checks.frames,
    analyses=(ForcedChoice(),),
    roles={"expected": each("expected", "code codes"), "chosen": each("chosen", "code codes")},
    answer_column="correct",
    instructions={
        "triangle": "Taste from left to right. Two cups are alike. Write the code of the odd one.",
        "duo-trio": "The first cup is the reference. Write the code of the cup that matches it.",
        "tetrad": "The four cups are two pairs. Write the two codes of one pair.",
        "2-afc": "Taste from left to right. Write the code of the stronger cup.",
        "3-afc": "Taste from left to right. Write the code of the strongest cup.",
    },
)
