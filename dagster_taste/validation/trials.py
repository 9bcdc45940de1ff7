"""The frames that checks/trial.json looks at, and measures that the kinds of trial share."""

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import SOURCE, bonferroni_z, linked_groups, lookalikes

_A, _B = pl.col("product_a"), pl.col("product_b")
PAIR = ("one", "other")
# Products with no names are two products all the same.
MIXED = (_A != _B).fill_null(True)
COMPARISON = pl.format("{} against {}", *PAIR).fill_null("the trial")


def judgements(study: Study) -> pl.DataFrame:
    return study.included.with_columns(
        one=pl.min_horizontal(_A, _B), other=pl.max_horizontal(_A, _B), two_products=MIXED
    )


def frames(rows: pl.DataFrame, fitted: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`fitted` are those of the rows that the analysis learns from."""
    served = pl.concat([rows.select(*SOURCE, product=product) for product in (_A, _B)])
    return {
        "judgements": rows,
        "compared": fitted.filter(MIXED),
        "pairs": _pairs(rows.filter(MIXED)),
        "lookalikes": lookalikes(served, ["product"]),
        "size": fitted.group_by(comparison=pl.lit("the trial"))
        .agg(answers=pl.col("count").sum())
        .filter(pl.col("answers") > 0),
    }


def tasters(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select("panelist").drop_nulls().unique()


def links(rows: pl.DataFrame, fitted: pl.DataFrame) -> pl.DataFrame:
    """The groups into which the fitted answers link the rows' products."""
    pairs = [*fitted.select(PAIR).drop_nulls().unique().rows(), *products(rows).rows()]
    return pl.DataFrame([linked_groups(pairs if len(fitted) else [])])


def products(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(rows.select(product=side) for side in PAIR).drop_nulls().unique()


def preparations(fitted: pl.DataFrame) -> pl.DataFrame:
    """How often each comparison was prepared, where the files say."""
    return (
        fitted.filter(pl.any_horizontal(pl.col("batch", "pair").is_not_null()))
        .group_by(comparison=COMPARISON)
        .agg(preparations=pl.struct("batch", "pair").n_unique())
        .sort("comparison")
    )


def _pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """Pairs listed in both orders. With one order only, the columns say nothing of serving."""
    count, led = pl.col("count"), pl.col("led")
    pairs = (
        rows.group_by(PAIR)
        .agg(count.sum(), led=count.filter(_A.eq(pl.col("one"))).sum())
        .filter(led > 0, led < count)
        .sort(PAIR)
    )
    z = (2 * led - count).abs() / count.sqrt()
    return pairs.with_columns(imbalance=z / bonferroni_z(len(pairs)))
