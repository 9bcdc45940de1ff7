"""An analysis for the tests: which product has the highest mean score."""

import polars as pl

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Headline, Report, Section
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results
from dagster_taste.tables.declaration import Table, number
from dagster_taste.tables.records import PRODUCT

FIZZ = Table("fizz", "One row per drink.", ("product",), PRODUCT, number("mean", "Its bubbles."))


class FizzSettings(StudySettings):
    glasses: int = 1


class Fizz(Analysis):
    settings = FizzSettings
    tables = (FIZZ,)

    def run(self, study, earlier):
        mean = pl.col("score").mean() * (1 / study.settings.glasses)
        return Results(FIZZ.named(study.included.group_by("product").agg(mean=mean)))

    def headlines(self, tables):
        best = tables["fizz"].sort("mean")["product"][-1]
        return [Headline("Which drink fizzes most?", f"{best} does.", topic="Fizz")]

    def report(self, published):
        means = listing("", "", published.tables["fizz"], {"Drink": "product", "Bubbles": "mean"})
        return Report([Section("Drinks", [means])], "Means.")
