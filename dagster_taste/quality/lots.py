"""Lots against a control, within each taster. Nothing is pooled toward the control."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from dagster_taste.study import counted, listed
from dagster_taste.tables.quality import CONTROL_COMPARISONS, LOT_DECISIONS

# The other lots' scatter counts as at most this many degrees of freedom.
_BORROWED = 4
_MOST_BALLOTS = 100
_SCORE, _GAP = pl.col("score"), pl.col("gap")


def less_control(scores: pl.DataFrame, controls: list[str]) -> pl.DataFrame:
    """The lots' scores, each less the same person's control in that sitting, or else in others."""
    control = pl.when(pl.col("product").is_in(controls)).then(_SCORE).mean()
    nearest = pl.coalesce(
        control.over("attribute", "panelist", "session"), control.over("attribute", "panelist")
    )
    return (
        scores.sort("attribute", "panelist", "product", "session", "score")
        .with_columns(score=_SCORE - nearest)
        .filter(~pl.col("product").is_in(controls))
    )


def gaps_from_control(scores: pl.DataFrame, controls: list[str]) -> pl.DataFrame:
    """Each product's mean gap from the control, with its `se`, `freedom` and `tasters`."""
    steps = scores["score"].unique().sort().diff().drop_nulls().to_list()
    rounding = min(steps, default=1.0) ** 2 / 6
    own = (
        less_control(scores, controls)
        .group_by("attribute", "product", "panelist", maintain_order=True)
        .agg(gap=_SCORE.mean())
        .group_by("attribute", "product", maintain_order=True)
        .agg(
            estimate=_GAP.mean(),
            tasters=_GAP.count().cast(int),
            squares=((_GAP - _GAP.mean()) ** 2).sum(),
        )
    )
    # A lot keeps its own scatter, which a taint that few perceive makes larger.
    freedom, squares = (pl.col("tasters") - 1).clip(0), pl.col("squares")
    others = freedom.sum().over("attribute") - freedom
    borrowed = others.clip(0, _BORROWED)
    usual = ((squares.sum().over("attribute") - squares) / others.clip(1)).clip(0)
    variance = ((squares + borrowed * usual) / (freedom + borrowed)).clip(rounding)
    known = pl.when(freedom > 0)
    return own.with_columns(
        se=known.then((variance / pl.col("tasters")).sqrt()), freedom=known.then(freedom + borrowed)
    ).sort("product", "attribute")


def p_beyond(estimate: Any, se: Any, freedom: Any, margin: Any, both_ways: bool) -> np.ndarray:
    above = stdtr(freedom, (estimate - margin) / se)
    return above + both_ways * stdtr(freedom, (-margin - estimate) / se)


def lot_tables(
    gaps: pl.DataFrame,
    margins: Mapping[str, float],
    probability: float,
    both_ways: bool = True,
    not_lots: tuple[str, ...] = (),
) -> dict[str, pl.DataFrame]:
    """From `gaps_from_control`. Unless `both_ways`, only a higher score is bad."""
    gaps = gaps.with_columns(
        margin=pl.col("attribute").replace_strict(margins, return_dtype=pl.Float64)
    )
    estimate, se, freedom, margin = (
        gaps.select("estimate", "se", "freedom", "margin").cast(pl.Float64).to_numpy().T
    )
    reach = stdtrit(freedom, 0.975) * se
    # What it would take for the margin to lie clear of the estimate, if that stays where it is.
    room = np.abs(margin - (np.abs(estimate) if both_ways else estimate))
    growth = (stdtrit(freedom, probability) * se / np.maximum(room, 1e-9)) ** 2
    gaps = gaps.with_columns(
        lo=estimate - reach,
        hi=estimate + reach,
        p_beyond=p_beyond(estimate, se, freedom, margin, both_ways),
        p_below=stdtr(freedom, (-margin - estimate) / se),
        growth=growth,
    ).with_columns(pl.col(pl.Float64).fill_nan(None))
    lots = gaps.filter(~pl.col("product").is_in(not_lots)).group_by("product", maintain_order=True)
    decisions = [{"product": name} | _decision(rows, probability) for (name,), rows in lots]
    return CONTROL_COMPARISONS.named(gaps) | LOT_DECISIONS.named(decisions)


def _decision(attributes: pl.DataFrame, probability: float) -> dict[str, Any]:
    rows = (
        attributes.drop_nulls("p_beyond")
        .sort("p_beyond", pl.col("estimate").abs(), descending=True)
        .to_dicts()
    )
    if beyond := [row for row in rows if row["p_beyond"] >= probability]:
        beyond.sort(key=lambda row: -abs(row["estimate"]) / row["margin"])
        return {"decision": "reject", "reasons": f"Beyond the margin: {_sizes(beyond)}."}
    if unknown := attributes.filter(pl.col("p_beyond").is_null())["attribute"].to_list():
        reasons = f"Fewer than two people scored both it and the control on {listed(unknown)}."
        return {"decision": "retest", "reasons": reasons}
    if below := [row for row in rows if row["p_below"] >= probability]:
        reasons = (
            f"{_sizes(below)}, which no difference from the control can be. Check that the samples "
            "were not swapped. If lower scores are bad too, make it a profile with a control."
        )
        return {"decision": "retest", "reasons": reasons}
    unsure = [row for row in rows if row["p_beyond"] > 1 - probability]
    if not unsure:
        within = all(abs(row["estimate"]) <= row["margin"] for row in rows)
        nearest = "Within the margin" if within else "Not above the margin"
        nearest += " on every attribute. Nearest to it" * (len(rows) > 1)
        return {"decision": "accept", "reasons": f"{nearest}: {_sizes(rows[:1])}."}
    # One attribute can reject a lot, and all must accept it.
    likely = [
        row for row in unsure if row["p_beyond"] > 0.5 and abs(row["estimate"]) > row["margin"]
    ]
    needed = (min if likely else max)(
        row["tasters"] * (row["growth"] - 1) for row in likely or unsure
    )
    more = max(math.ceil(needed), 2) if needed <= _MOST_BALLOTS else None
    settle = (
        f"About {counted(more, 'more ballot')} would settle it."
        if more
        else f"It is so near the margin that {_MOST_BALLOTS} more ballots might not settle it."
    )
    reasons = f"May be beyond the margin: {_sizes(unsure)}. {settle}"
    return {"decision": "retest", "reasons": reasons, "more_ballots": more}


def _sizes(rows: list[dict[str, Any]]) -> str:
    sizes = [
        f"{row['attribute']} is {abs(row['estimate']):.2f} "
        f"{'below' if row['estimate'] < 0 else 'above'} the control (margin {row['margin']:.3g})"
        for row in rows[:3]
    ]
    return "; ".join(sizes) + f"; and {len(rows) - 3} more" * (len(rows) > 3)
