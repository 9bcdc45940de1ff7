"""Which panelist has which problem on which attribute."""

import polars as pl

from dagster_taste.report.page import Tables
from ..settings import Limits

KEY = {
    "B": "scores backwards",
    "F": "gives one score to products that differ",
    "S": "small scale use",
    "N": "noisy",
    "D": "disagrees",
}


def problems(tables: Tables, limits: Limits) -> pl.DataFrame:
    """`marks` has a letter of KEY per problem: a capital when clear, a small one when possible."""
    keys = ["panelist", "attribute"]
    attributes, scores = (
        tables["panelist_attributes"],
        tables["scores"].filter(pl.col("excluded").is_null()),
    )
    # Giving one score throughout is no fault where the panel finds no difference either.
    telling = tables["product_differences"].filter(verdict="different")["attribute"].to_list()
    flat = pl.col("flat") & pl.col("attribute").is_in(telling)
    series = scores.group_by(keys).agg(
        flat=(pl.col("score").n_unique() == 1) & (pl.col("product").n_unique() > 1)
    )
    noise, disagreement = (
        pl.col(name).median().over("attribute") for name in ("noise", "disagreement")
    )
    noisy = limits.noise * noise
    # Where the panel agrees closely, a multiple of nearly nothing is no problem.
    apart = pl.max_horizontal(limits.disagreement * disagreement, noise)
    backwards = pl.col("p_reversed")
    unreversed = backwards.fill_null(0) < limits.flag_probability
    tests = {
        "B": (backwards >= limits.flag_probability, backwards >= limits.watch_probability),
        "S": tuple(
            unreversed & (pl.col(c) < limits.scale_use) for c in ("scale_use_hi", "scale_use")
        ),
        "N": (pl.col("noise_lo") > noisy, pl.col("noise") > noisy),
        "D": (pl.col("disagreement_lo") > apart, pl.col("disagreement") > apart),
    }
    letters = pl.concat_str(
        pl.when(clear)
        .then(pl.lit(letter))
        .when(possible)
        .then(pl.lit(letter.lower()))
        .otherwise(pl.lit(""))
        for letter, (clear, possible) in tests.items()
    )
    marks = pl.col("marks")
    return (
        series.join(attributes, on=keys, how="left")
        .select(
            *keys,
            "noise",
            marks=pl.when(flat).then(pl.lit("F")).when("flat").then(pl.lit("")).otherwise(letters),
        )
        .select(
            *keys,
            marks,
            state=pl.when(marks.str.contains("[A-Z]"))
            .then(pl.lit("clear problem"))
            .when(marks != "")
            .then(pl.lit("possible problem"))
            .when(pl.col("noise").is_null())
            .then(pl.lit("not judged"))
            .otherwise(pl.lit("none found")),
        )
    )
