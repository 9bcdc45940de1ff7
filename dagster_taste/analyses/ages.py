"""Products at several ages. To a model, each product at each age is a product of its own."""

import polars as pl

from dagster_taste.settings import StudySettings


def unit_of(settings: StudySettings) -> str:
    return (settings.columns.time or "time").strip("{}")


def with_ages(scores: pl.DataFrame, settings: StudySettings) -> pl.DataFrame:
    """The scores with products such as `Yoghurt (Day 7)`."""
    if not scores["time"].count():
        return scores
    age = (
        pl.lit(f"({unit_of(settings)} ")
        + pl.col("time").cast(pl.String).str.strip_suffix(".0")
        + ")"
    )
    return scores.with_columns(
        product=pl.concat_str("product", age, separator=" ", ignore_nulls=True)
    )
