"""Preference trials: people choose one of two products."""

from dagster_taste.ingest.names import each, words
from dagster_taste.kinds.contract import Kind
from dagster_taste.report.page import Measure
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.trials.answers import pair_answers, with_interval
from dagster_taste.trials.settings import TrialSettings
from dagster_taste.validation.suites import SUITES
from . import tables

MEASURE = Measure(
    "preference_share", "Share choosing the first named", ".0%", neutral=0.5, directed=True
)

KIND = Kind(
    package=__name__,
    names=("preference",),
    model_version="1",
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "pair", "product_a", "product_b", "choice", "count"),
    suites=(SUITES / "preference.json", SUITES / "trial.json"),
    measures=(MEASURE,),
    tables=declared_in(tables),
    answers=pair_answers(
        lambda row: (
            f"An estimated {row['estimate']:.0%} choose {row['product_a']}"
            + with_interval(row, ".0%")
        ),
        lambda row: f"{row['product_a' if row['estimate'] > 0.5 else 'product_b']} is preferred",
    ),
    settings=TrialSettings,
    roles={
        "choice": each("choice preferred chosen", "- product sample")
        + words("preference prefer prefers winner answer response")
    },
    answer_column="choice",
)
