"""Rankings: people put products in order, on one criterion or several."""

from dagster_taste.analyses.ranking import KnownOrder, PlackettLuce, RankTests
from dagster_taste.kinds.contract import Kind
from dagster_taste.reading.names import words
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("ranking",),
    model_version="3",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "ranking.json"),
    frames=checks.frames,
    analyses=(KnownOrder(), PlackettLuce(), RankTests()),
    roles={"products": (), "best": words("best"), "worst": words("worst")},
    also_named={"score": words("rank ranking rang place"), "attribute": words("criterion trait")},
    instructions={"ranking": "Taste all the samples. Then rank them, with 1 for the first."},
)
