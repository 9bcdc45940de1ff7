"""Consumer tests: people who stand for the market say what they like, and what they notice."""

from dagster_taste.analyses.liking import tables
from dagster_taste.analyses.liking.headlines import SHARE_DIFFERENCE, answers
from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.kinds.contract import Kind
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("consumer",),
    model_version="2",
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "consumer.json"),
    measures=(SCORE_DIFFERENCE, SHARE_DIFFERENCE),
    answers=answers,
    tables=declared_in(tables),
    settings=ConsumerSettings,
)
