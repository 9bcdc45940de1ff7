"""Difference from control: people score lots, and a blind control, against a reference."""

from dagster_taste.analyses.difference_from_control import DifferenceFromControl
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import words
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=(reading.NAME,),
    model_version="2",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "lots.json"),
    frames=checks.frames,
    analyses=(DifferenceFromControl(),),
    also_named={
        "product": reading.LOT_NAMES,
        "session": words("day date"),
    },
    instructions={
        reading.NAME: "Taste the reference, then each sample. Score how far it is from it."
    },
)
