"""Consumer tests: people who stand for the market say what they like, and what they notice."""

from dagster_taste.analyses.factors import Factors
from dagster_taste.analyses.liking import Liking
from dagster_taste.analyses.segments import Segments
from dagster_taste.kinds.contract import Kind
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("consumer",),
    model_version="2",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "consumer.json"),
    frames=checks.frames,
    analyses=(Factors(), Segments(), Liking()),
    instructions={"consumer": "Taste in this order, and answer every question on each sample."},
)
