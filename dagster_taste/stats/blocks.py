"""Products' effects by least squares, where each person is a block with a level of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import fdtrc


@dataclass(frozen=True)
class BlockFit:
    """Of each person's mean score of each product. People need not have tasted all."""

    products: list[str]
    effects: np.ndarray
    influence: np.ndarray
    """People × products. Its cross product is the effects' covariance."""
    known: np.ndarray
    """Projects onto the contrasts that the design can estimate."""
    levels: np.ndarray
    squares: float
    """The residual sum of squares, which is the interaction of people and products."""
    freedom: int
    rank: int

    @classmethod
    def of(cls, scores: pl.DataFrame) -> Self:
        means = scores.group_by("panelist", "product").agg(pl.col("score").sort().mean())
        who, what = (means[role].rank("dense").to_numpy() - 1 for role in ("panelist", "product"))
        tasted, y = np.zeros((2, who.max() + 1, what.max() + 1))
        tasted[who, what], y[who, what] = 1, means["score"].to_numpy()
        count = tasted.sum(axis=1, keepdims=True)

        def within(values: np.ndarray) -> np.ndarray:
            return tasted * (values - (tasted * values).sum(axis=1, keepdims=True) / count)

        information = np.diag(tasted.sum(axis=0)) - (tasted / count).T @ tasted
        inverse = np.linalg.pinv(information, 1e-10, hermitian=True)
        effects, known = inverse @ within(y).sum(axis=0), inverse @ information
        left, rank = within(y - effects), round(np.trace(known))
        freedom = len(means) - len(y) - rank
        return cls(
            sorted(means["product"].unique()),
            effects,
            left @ inverse * np.sqrt((freedom + rank) / freedom if freedom else np.nan),
            known,
            (tasted * (y - effects)).sum(axis=1) / count[:, 0],
            float(np.sum(left**2)),
            freedom,
            rank,
        )


def f_test(
    squares: float, freedom: float, error: float, error_freedom: float
) -> tuple[float, float]:
    """F and its p value; NaN where there is nothing to test, or to test against."""
    if not (freedom > 0 and error_freedom > 0 and error > 1e-18):
        return np.nan, np.nan
    f = max(squares, 0) / freedom / (error / error_freedom)
    return f, float(fdtrc(freedom, error_freedom, f))


def segment_p_values(scores: pl.DataFrame) -> tuple[float, float]:
    """Whether the `segment`s differ in level, and in pattern, against the people within them."""
    whole = BlockFit.of(scores)
    parts = [BlockFit.of(own) for own in scores.sort("segment").partition_by("segment")]
    error, freedom = sum(each.squares for each in parts), sum(each.freedom for each in parts)
    people = scores.select("panelist", "segment").unique().sort("panelist")
    people = people.with_columns(level=whole.levels)
    level, own = pl.col("level"), pl.col("level").mean().over("segment")
    between, among = people.select(
        a=((own - level.mean()) ** 2).sum(), b=((level - own) ** 2).sum()
    ).row(0)
    return (
        f_test(between, len(parts) - 1, among, len(people) - len(parts))[1],
        f_test(whole.squares - error, whole.freedom - freedom, error, freedom)[1],
    )


def discovery_rates(p: pl.Expr) -> pl.Expr:
    """Benjamini and Hochberg's adjusted p values, which allow for there being many tests."""
    scaled = p * p.count() / p.rank("max")
    descending = p.arg_sort(descending=True, nulls_last=True)
    return scaled.gather(descending).cum_min().gather(descending.arg_sort()).clip(0, 1)
