"""A/not-A: people who have learned product A say of each sample whether it is A."""

from dagster_taste.analyses.forced_choice import ANotA
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.votes import VOTE_NAMES
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import JUDGEMENTS
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("a-not-a",),
    model_version="1",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=JUDGEMENTS,
    row_columns=("panelist", "product_a", "answer", "correct", "count"),
    suites=(SUITES / "a-not-a.json",),
    frames=checks.frames,
    analyses=(ANotA(),),
    also_named={"answer": VOTE_NAMES},
    answer_column="answer",
    instructions={"a-not-a": "Get to know A first. Then write A or not A for each sample."},
)
