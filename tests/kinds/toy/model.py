import polars as pl

from dagster_taste.study import Results
from . import FIZZ


def analyse(study):
    mean = pl.col("score").mean() / study.settings.glasses
    return Results(FIZZ.named(study.included.group_by("product").agg(mean=mean)))
