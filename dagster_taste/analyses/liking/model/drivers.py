"""What goes with liking: just-about-right penalties, and ticked terms."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.stats.repeated import permutation_chi2, person_sums
from ..tables import JAR_PENALTIES

_SERVING = ["panelist", "session", "replicate", "product"]
_SCORE, _LIKING = pl.col("score"), pl.col("liking")


def _with_liking(rows: pl.DataFrame, liking: pl.DataFrame) -> pl.DataFrame:
    liked = liking.group_by(_SERVING).agg(liking=_SCORE.mean())
    return rows.join(liked, on=_SERVING, how="left", nulls_equal=True, maintain_order="left")


def jar_penalties(
    rows: pl.DataFrame, liking: pl.DataFrame, low: float, high: float
) -> pl.DataFrame:
    """The middle tenth of the scale is just right. Of a few points, that is the middle one."""
    middle, reach = (low + high) / 2, (high - low) / 20
    direction = (
        pl.when(middle - reach > _SCORE)
        .then(pl.lit("too little"))
        .when(middle + reach < _SCORE)
        .then(pl.lit("too much"))
    )
    groups = (
        _with_liking(rows, liking)
        .group_by("product", "attribute", direction=direction, maintain_order=True)
        .agg(
            n=pl.len(),
            liked=_LIKING.count(),
            mean=_LIKING.mean(),
            variance=_LIKING.var() / _LIKING.count(),
        )
        .with_columns(share=pl.col("n") / pl.sum("n").over("product"))
    )
    right = groups.filter(pl.col("direction").is_null())
    off = (
        groups.drop_nulls("direction")
        .join(right, on="product", how="left")
        .sort("product", "direction")
    )
    own, others, n, m = (
        off.select("variance", "variance_right", "liked", "liked_right")
        .cast(pl.Float64)
        .to_numpy()
        .T
    )
    drop = (off["mean_right"] - off["mean"]).cast(pl.Float64).to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        # A few equal answers have no scatter, which is no certainty.
        own, others = np.maximum(own, 1 / (12 * n)), np.maximum(others, 1 / (12 * m))
        half = stdtrit(
            (own + others) ** 2 / (own**2 / (n - 1) + others**2 / (m - 1)), 0.975
        ) * np.sqrt(own + others)
    return JAR_PENALTIES.frame(off.with_columns(mean_drop=drop, lo=drop - half, hi=drop + half))


def cata_test(rows: pl.DataFrame, liking: pl.DataFrame) -> dict[str, float]:
    """Cochran's Q, and the lift in liking, whose interval counts each person once."""
    if rows.is_empty():
        return {}
    ticks = rows.with_columns(pl.col("product").rank("dense")).pivot(
        "product", index="panelist", values="score", aggregate_function="mean"
    )
    q, freedom, p = permutation_chi2(ticks[:, 1:].to_numpy().astype(float))
    found = {"q": q, "df": freedom, "p": p, "share": rows.select(_SCORE.mean()).item()}
    both = _with_liking(rows, liking).drop_nulls("liking")
    ticked, liked = both["score"].to_numpy() > 0, both["liking"].to_numpy()
    if ticked.all() or not ticked.any():
        return found
    who = both["panelist"].rank("dense").to_numpy().astype(int) - 1
    means = liked[ticked].mean(), liked[~ticked].mean()
    influence = np.where(
        ticked, (liked - means[0]) / ticked.sum(), (means[1] - liked) / (~ticked).sum()
    )
    people = min(len(np.unique(who[side])) for side in (ticked, ~ticked))
    lift, half = means[0] - means[1], np.nan
    if people > 1:
        variance = np.sum(person_sums(who, influence) ** 2) * people / (people - 1)
        half = stdtrit(people - 1, 0.975) * np.sqrt(variance)
    return found | {"lift": lift, "lift_lo": lift - half, "lift_hi": lift + half}
