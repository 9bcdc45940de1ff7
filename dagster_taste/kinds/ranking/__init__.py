"""Rankings: people put products in order, on one criterion or several."""

from dagster_taste.analyses.ranking import tables
from dagster_taste.analyses.ranking.headlines import MEASURE, answers
from dagster_taste.analyses.ranking.settings import RankingSettings
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import words
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from dagster_taste.validation.suites import SUITES

KIND = Kind(
    package=__name__,
    names=("ranking",),
    model_version="2",
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "ranking.json"),
    settings=RankingSettings,
    measures=(MEASURE,),
    answers=answers,
    tables=declared_in(tables),
    roles={"products": (), "best": words("best"), "worst": words("worst")},
    also_named={"score": words("rank ranking rang place"), "attribute": words("criterion trait")},
)
