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


def with_baseline(scores: pl.DataFrame, controls: list[str]) -> pl.DataFrame:
    """Products that start late take the fresh sample as their first age.

    That is the control, or else the one product that was tasted only at the start.
    """
    time, is_control = pl.col("time"), pl.col("product").is_in(controls)
    dated = scores.with_columns(time=pl.when(is_control).then(time.fill_null(0)).otherwise(time))
    start = dated["time"].min()
    fresh = dated.filter(
        time == start, is_control if controls else time.max().over("product") == start
    )
    if not controls and fresh["product"].n_unique() != 1:
        return scores
    late = dated.filter(time.min().over("product") > start).select("product").unique()
    return pl.concat([scores, late.join(fresh.drop("product"), how="cross")], how="diagonal")
