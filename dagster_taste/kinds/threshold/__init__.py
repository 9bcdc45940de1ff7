"""Thresholds: people pick the odd one of three cups, at rising concentrations."""

from dagster_taste.analyses.thresholds import Thresholds
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.concentrations import USUAL_NAMES
from dagster_taste.reading.names import words
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("threshold",),
    model_version="1",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "session", "product_a", "concentration", "correct"),
    suites=(SUITES / "threshold.json",),
    frames=checks.frames,
    analyses=(Thresholds(),),
    roles={"concentration": ()},
    also_named={"concentration": USUAL_NAMES, "product": words("substance compound")},
    answer_column="correct",
    fewest_products=1,
    instructions={"threshold": "Take the trays in order. Write the code of the odd cup, or guess."},
)
