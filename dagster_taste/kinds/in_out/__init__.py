"""In/out: people say of each lot whether it is within the specification."""

from dagster_taste.analyses.in_out import InOut
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import ROLE_NAMES, words
from dagster_taste.reading.votes import VOTE_NAMES
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("in-out",),
    model_version="1",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "session", "product_a", "answer"),
    suites=(SUITES / "in-out.json",),
    frames=checks.frames,
    analyses=(InOut(),),
    also_named={"product": ROLE_NAMES["batch"], "session": words("day date"), "answer": VOTE_NAMES},
    answer_column="answer",
    instructions={"in-out": "Write in if the sample is within the specification, and out if not."},
)
