"""Same/different trials: people say whether two samples taste alike."""

from dagster_taste.analyses.same_different import SameDifferent
from dagster_taste.kinds.contract import Kind
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("same-different",),
    model_version="1",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "product_a", "product_b", "answer", "count"),
    suites=(SUITES / "same-different.json", SUITES / "trial.json"),
    frames=checks.frames,
    analyses=(SameDifferent(),),
    roles=reading.ROLES,
    answer_column="answer",
    instructions={"same-different": "Taste both cups. Write same or different."},
)
