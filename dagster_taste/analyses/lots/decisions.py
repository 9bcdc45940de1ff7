"""Lots against a control, within each taster. A lot's decision rests on no other lot's scores."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.controls import FEWEST_TASTERS, tasters_gaps, with_controls
from dagster_taste.reading.log import advice
from dagster_taste.rules import finding
from dagster_taste.stats.subsets import p_above
from dagster_taste.study import Finding, Results, Study, counted, listed
from .settings import LotSettings
from .tables import CONTROL_COMPARISONS, LOT_DECISIONS

# A retest is worth asking for if the same panel could give the ballots in two more sittings.
_MOST_SITTINGS = 2
_CELL = ["product", "attribute"]
_GAP, _OWN, _PANEL = pl.col("gap"), pl.col("own_control"), pl.col("panel_control")
Row = dict[str, Any]


def analyse(study: Study[LotSettings]) -> Results:
    scores, settings = study.included, study.settings
    products, margins = scores["product"].unique(), settings.margins(scores)
    paired = with_controls(scores, pl.col("product").is_in(settings.controls(products)))
    aged = with_ages(paired, settings).with_columns(both_ways=True)
    spikes = aged.filter(paired["product"].is_in(list(settings.spiked(products))))["product"]
    tables = lot_tables(
        lot_comparisons(aged, margins), settings.limits.lot_probability, set(spikes)
    )
    return Results(tables, missing_margin(margins) if len(tables[LOT_DECISIONS.name]) else ())


def lot_comparisons(paired: pl.DataFrame, margins: Mapping[str, float | None]) -> pl.DataFrame:
    """From `with_controls`, a row for each lot and each attribute of its sittings or its files.

    Where the column `both_ways` is false, only a higher score is bad.
    """
    lots = paired.filter(~pl.col("is_control"))
    about = lots.group_by("product").agg(pl.col("both_ways").any())
    asked = (
        pl.concat(
            lots.select("product", place)
            .unique()
            .join(paired.select(place, "attribute").unique(), on=place, nulls_equal=True)
            .drop(place)
            for place in ("session", "source_file")
        )
        .select(_CELL)
        .unique()
        .join(about, on="product")
        .with_columns(margin=pl.col("attribute").replace_strict(margins, return_dtype=pl.Float64))
    )
    ballots = lots.group_by(_CELL).agg(
        uncontrolled=_PANEL.null_count(),
        unpaired=_OWN.null_count(),
        # Whole numbers that all agree still hide a scatter of up to half a point.
        rounding=pl.when(((pl.col("score") - _OWN) % 0.5 == 0).all()).then(1 / 6).otherwise(1e-3),
    )
    everybody = _tested(asked, tasters_gaps(paired, control=pl.coalesce(_OWN, _PANEL)))
    # Where people come on days of their own, the replicate is the occasion that they share.
    sittings = pl.concat(
        _tested(asked, tasters_gaps(paired, by).filter(pl.len().over(_CELL) > 1))
        .filter(pl.col("tasters") >= FEWEST_TASTERS)
        .select(*_CELL, "p_beyond")
        for by in ("session", "replicate")
    )
    rows = (
        _tested(asked, tasters_gaps(paired))
        .join(ballots, on=_CELL, how="left")
        .join(everybody.select(*_CELL, p_everybody="p_beyond"), on=_CELL)
        .join(sittings.group_by(_CELL).agg(p_sitting=pl.max("p_beyond")), on=_CELL, how="left")
        .with_columns(estimate=_GAP.list.mean())
        .with_columns(se=(_GAP.list.var().clip("rounding") / pl.col("tasters")).sqrt())
        .sort(_CELL)
    )
    estimate, se, tasters = rows.select("estimate", "se", "tasters").cast(pl.Float64).to_numpy().T
    reach = stdtrit(tasters - 1, 0.975) * se
    return rows.with_columns(lo=estimate - reach, hi=estimate + reach).fill_nan(None)


def _tested(asked: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    rows = asked.join(gaps, on=_CELL, how="left").with_columns(_GAP.fill_null([]))
    samples, margin = rows["gap"].to_list(), rows["margin"].to_numpy()
    above, below = p_above(samples, margin), 1 - p_above(samples, -margin)
    return rows.with_columns(
        tasters=_GAP.list.len().cast(int),
        p_beyond=np.where(rows["both_ways"], np.maximum(above, below), above),
        p_below=below,
    ).fill_nan(None)


def lot_tables(
    comparisons: pl.DataFrame,
    probability: float,
    not_lots: Collection[str] = (),
    void: Mapping[str, str] | None = None,
) -> dict[str, pl.DataFrame]:
    """From `lot_comparisons`. `void` says of some lots why their test cannot accept them."""
    lots = comparisons.filter(~pl.col("product").is_in(list(not_lots))).drop("gap")
    decisions = [
        {"product": name} | _decision(rows.to_dicts(), probability, (void or {}).get(name))
        for (name,), rows in lots.group_by("product", maintain_order=True)
    ]
    return CONTROL_COMPARISONS.named(comparisons) | LOT_DECISIONS.named(decisions)


def _decision(attributes: list[Row], probability: float, void: str | None) -> Row:
    rows = [r for r in attributes if r["tasters"] >= FEWEST_TASTERS and r["margin"]]
    rows.sort(key=lambda row: (-row["p_beyond"], -abs(row["estimate"]) / row["margin"]))
    if beyond := [row for row in rows if row["p_beyond"] >= probability]:
        beyond.sort(key=lambda row: -abs(row["estimate"]) / row["margin"])
        return {"decision": "reject", "reasons": f"Beyond the margin: {_sizes(beyond)}."}
    if reasons := void or _gap_in_evidence(attributes) or _contradiction(rows, probability):
        return {"decision": "retest", "reasons": reasons}
    if unsure := [row for row in rows if row["p_beyond"] > 1 - probability]:
        return {"decision": "retest"} | _unsettled(unsure, probability)
    if doubted := [row for row in rows if row["p_everybody"] > 1 - probability]:
        reasons = (
            f"{counted(doubted[0]['unpaired'], 'ballot')} with no control of the same taster put "
            f"{doubted[0]['attribute']} in doubt. Have those people taste both again."
        )
        return {"decision": "retest", "reasons": reasons}
    within = all(abs(row["estimate"]) <= row["margin"] for row in rows)
    nearest = "Within the margin" if within else "Not above the margin"
    if len(rows) > 1:
        nearest += " on every attribute. Nearest to it"
    return {"decision": "accept", "reasons": f"{nearest}: {_sizes(rows[:1])}."}


def _gap_in_evidence(rows: list[Row]) -> str | None:
    if names := [row["attribute"] for row in rows if row["uncontrolled"]]:
        return (
            f"It was tasted on a day on which nobody scored the control on {listed(names)}. Serve "
            "the two side by side."
        )
    if names := [row["attribute"] for row in rows if row["tasters"] < FEWEST_TASTERS]:
        return f"Fewer than three people scored both it and the control on {listed(names)}."
    if names := [row["attribute"] for row in rows if not row["margin"]]:
        return f"There is no margin for {listed(names)}. Set `margin` or `scale` in study.toml."
    return None


def _contradiction(rows: list[Row], probability: float) -> str | None:
    """Why a mean within the margin would mislead."""
    if below := [row for row in rows if row["p_below"] >= probability]:
        return (
            f"{_sizes(below)}, which no difference from the control can be. Check that the samples "
            "were not swapped. If lower scores are bad too, make it a profile with a control."
        )
    if names := [row["attribute"] for row in rows if (row["p_sitting"] or 0) >= probability]:
        return (
            f"In one of its sittings it is beyond the margin on {listed(names)}, so its average "
            "says little. If each day has a lot of its own, give each its own name."
        )
    return None


def _unsettled(unsure: list[Row], probability: float) -> Row:
    def needed(row: Row) -> float:
        """For the margin to lie clear of the estimate, if that stays where it is."""
        room = abs(row["margin"] - (abs(row["estimate"]) if row["both_ways"] else row["estimate"]))
        reach = stdtrit(row["tasters"] - 1, probability) * row["se"]
        return row["tasters"] * ((reach / max(room, 1e-9)) ** 2 - 1)

    # One attribute can reject a lot, and all must accept it.
    likely = [r for r in unsure if r["p_beyond"] > 0.5 and abs(r["estimate"]) > r["margin"]]
    ballots = min(map(needed, likely)) if likely else max(map(needed, unsure))
    within_reach = ballots <= _MOST_SITTINGS * min(row["tasters"] for row in unsure)
    more = max(math.ceil(ballots), 2) if within_reach else None
    settle = (
        f"About {counted(more, 'more ballot')} would settle it."
        if more
        else "It lies at the margin, so another tasting is unlikely to settle it."
    )
    return {
        "reasons": f"May be beyond the margin: {_sizes(unsure)}. {settle}",
        "more_ballots": more,
    }


def _sizes(rows: list[Row]) -> str:
    sizes = [
        f"{row['attribute']} is {abs(row['estimate']):.2f} "
        f"{'below' if row['estimate'] < 0 else 'above'} the control (margin {row['margin']:.3g})"
        for row in rows[:3]
    ]
    return "; ".join([*sizes, f"and {len(rows) - 3} more"] if len(rows) > 3 else sizes)


def missing_margin(margins: Mapping[str, float | None]) -> tuple[Finding, ...]:
    if all(margins.values()):
        return ()
    options = ("For half a point", {"margin": 0.5}), ("For 5% of the scale", {"scale": [0, 10]})
    return (finding("missing_margin", advice=advice(*options)),)
