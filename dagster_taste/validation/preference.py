"""The frames that checks/preference.json looks at. The thresholds are in the suite."""

import math

import polars as pl

from dagster_taste.study import Study
from dagster_taste.validation.design import SOURCE, chance_limit, linked_groups, lookalikes, repeats

_A, _B, _CHOICE = pl.col("product_a"), pl.col("product_b"), pl.col("choice")


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rows = study.included.with_columns(
        one=pl.min_horizontal(_A, _B),
        other=pl.max_horizontal(_A, _B),
        was_served=_CHOICE.is_null() | _CHOICE.eq(_A) | _CHOICE.eq(_B),
        two_products=_A != _B,
    )
    served = pl.concat([rows.select(*SOURCE, product=product) for product in (_A, _B)])
    identified = rows.drop_nulls(["panelist", "pair"])
    return {
        "design": _design(rows),
        "judgements": rows,
        "repeats": repeats(identified, ["panelist", "batch", "pair", "product_a", "product_b"]),
        "pairs": _pairs(rows),
        "lookalikes": lookalikes(served, ["product"]),
    }


def _design(rows: pl.DataFrame) -> pl.DataFrame:
    chosen = rows.drop_nulls("choice")
    products = {*rows["one"].unique(), *rows["other"].unique()}
    # An answer with no preference says nothing of which is liked more, so it links nothing.
    links = [*chosen.select("one", "other").unique().rows(), *([p] for p in products)]
    design = {
        "choices": chosen["count"].sum(),
        "panelists": rows["panelist"].drop_nulls().n_unique() or math.inf,
    }
    return pl.DataFrame([design | linked_groups(links if len(chosen) else [])])


def _pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """Pairs listed in both orders. With one order only, the columns say nothing of serving."""
    count, led = pl.col("count"), pl.col("led")
    pairs = (
        rows.group_by("one", "other")
        .agg(count.sum(), led=count.filter(_A.eq(pl.col("one"))).sum())
        .filter(led > 0, led < count)
        .sort("one", "other")
    )
    z = (2 * led - count).abs() / count.sqrt()
    return pairs.with_columns(imbalance=z / chance_limit(len(pairs)))
