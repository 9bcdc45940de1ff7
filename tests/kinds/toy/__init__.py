"""A kind for the tests: people count the bubbles in drinks."""

from importlib.resources import files

from dagster_taste.kinds.contract import Kind
from dagster_taste.tables.records import SCORES
from tests.kinds.fizz import Fizz
from . import reading

KIND = Kind(
    package=__name__,
    names=("bubbles",),
    model_version="1",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=SCORES,
    row_columns=("product", "score"),
    suites=(files(__name__) / "suite.json",),
    frames=lambda study: {"counts": study.included},
    analyses=(Fizz(),),
    roles={"bubbles": ("bubbles", "nbubbles")},
)
