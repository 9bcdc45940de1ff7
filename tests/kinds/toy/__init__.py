"""A kind for the tests: people count the bubbles in drinks."""

from importlib.resources import files

from dagster_taste.kinds.contract import Kind
from dagster_taste.report.page import Headline
from dagster_taste.settings import StudySettings
from dagster_taste.tables.declaration import Table, number
from dagster_taste.tables.records import PRODUCT, SCORES

FIZZ = Table("fizz", "One row per drink.", ("product",), PRODUCT, number("mean", "Its bubbles."))


class ToySettings(StudySettings):
    glasses: int = 1


def answers(tables):
    best = tables["fizz"].sort("mean")["product"][-1]
    return [Headline("Which drink fizzes most?", f"{best} does.", topic="Fizz")]


KIND = Kind(
    package=__name__,
    names=("bubbles",),
    model_version="1",
    rows=SCORES,
    row_columns=("product", "score"),
    suites=(files(__name__) / "suite.json",),
    measures=(),
    answers=answers,
    tables=(FIZZ,),
    settings=ToySettings,
    roles={"bubbles": ("bubbles", "nbubbles")},
)
