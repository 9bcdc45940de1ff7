"""Forced-choice trials, such as the triangle test: each answer is right or wrong."""

from dagster_taste.analyses.forced_choice import tables
from dagster_taste.analyses.forced_choice.settings import ForcedChoiceSettings
from dagster_taste.kinds.contract import Kind
from dagster_taste.report.page import Measure
from dagster_taste.report.trials import pair_answers, with_interval
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.validation.suites import SUITES

MEASURE = Measure("d_prime", "d′", ".2f", neutral=0)

KIND = Kind(
    package=__name__,
    names=("triangle", "duo-trio", "tetrad", "2-afc", "3-afc"),
    model_version="2",
    rows=JUDGEMENTS,
    row_columns=("panelist", "batch", "product_a", "product_b", "correct", "count"),
    suites=(SUITES / "forced-choice.json", SUITES / "trial.json"),
    measures=(MEASURE,),
    tables=declared_in(tables),
    answers=pair_answers(
        lambda row: (
            "The size of the difference, d′, is "
            f"{row['estimate']:.2f}{with_interval(row, '.2f')}; 0 is none, and from "
            f"{row['margin']:.2g} it matters"
        )
    ),
    settings=ForcedChoiceSettings,
    answer_column="correct",
)
