"""Same/different trials: people say whether two samples taste alike."""

from typing import Literal

from dagster_taste.analyses.same_different import tables
from dagster_taste.analyses.same_different.headlines import MEASURE, answers
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import SAID_DIFFERENT, words
from dagster_taste.settings import StudySettings
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.validation.suites import SUITES


class SameDifferentSettings(StudySettings):
    UNUSED = ("attributes", "seed")
    error_model: Literal["two-rates", "one-rate"] = "two-rates"


KIND = Kind(
    package=__name__,
    names=("same-different",),
    model_version="1",
    rows=JUDGEMENTS,
    row_columns=("panelist", "product_a", "product_b", "answer", "count"),
    suites=(SUITES / "same-different.json", SUITES / "trial.json"),
    measures=(MEASURE,),
    tables=declared_in(tables),
    answers=answers,
    settings=SameDifferentSettings,
    roles={
        "same": words("same issame saidsame aresame aretheythesame identical nsame"),
        "different": SAID_DIFFERENT,
    },
    answer_column="answer",
)
