"""Each lot against the blind control. It is solved exactly, with no sampler."""

import numpy as np
import polars as pl
from scipy.special import stdtr

from dagster_taste.quality.changes import product_changes
from dagster_taste.quality.lots import gaps_from_control, less_control, lot_tables
from dagster_taste.quality.settings import QualitySettings
from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.study import Finding, Results, Study
from dagster_taste.tables.quality import (
    CONTROL_COMPARISONS,
    LOT_DECISIONS,
    PRODUCT_CHANGES,
    TARGETS,
)
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import PRODUCT_MEANS
from .control import controls_of

# A profile's 5% is too little for any usual panel to accept a lot.
_MARGIN_SHARE = 0.1
_APART = "If each day has a lot of its own, give each its own name."
_SCORE = pl.col("score")


def analyse(study: Study[QualitySettings]) -> Results:
    scores, settings = study.included, study.settings
    controls = controls_of(study.rows, settings)
    observed_range = max(float(np.ptp(scores["score"].to_numpy())), 10.0)
    margins = {
        a: settings.margin_of(a, observed_range, _MARGIN_SHARE)
        for a in scores["attribute"].unique()
    }
    gaps = gaps_from_control(scores, controls)
    tables = lot_tables(gaps, margins, settings.limits.lot_probability, is_signed(scores, settings))
    changes = product_changes(
        less_control(scores, controls).drop_nulls("score"), margins, 1, _APART
    )
    tables |= changes.tables | _undecided(
        tables[LOT_DECISIONS.name], changes.tables[PRODUCT_CHANGES.name]
    )
    tables |= TARGETS.named({"product": name, "role": "control"} for name in controls)
    tables |= _differences(tables[CONTROL_COMPARISONS.name], gaps, controls[0])
    means = scores.group_by("attribute", "product").agg(raw_mean=_SCORE.sort().mean(), n=pl.len())
    tables |= PRODUCT_MEANS.named(means.sort("attribute", "product"))
    assumed = f", which is taken to span {observed_range:g}" * (not settings.scale)
    message = (
        f"With no `margin` in study.toml, a lot may be {min(margins.values()):.3g} from the "
        f"control ({_MARGIN_SHARE:.0%} of the scale{assumed}). Set the margin that your "
        "specification allows."
    )
    unset = not (settings.margin or settings.score_margin)
    return Results(tables, changes.findings + (Finding("default_margin", "note", message),) * unset)


def is_signed(scores: pl.DataFrame, settings: QualitySettings) -> bool:
    """On a scale from much weaker to much stronger, a lower score is a difference too."""
    return bool((scores["score"] < 0).any()) or (settings.scale or (0,))[0] < 0


def _undecided(decisions: pl.DataFrame, changes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A good average does not pass a lot that differs from sitting to sitting."""
    mixed = pl.col("product").is_in(changes["product"].to_list()) & (pl.col("decision") != "reject")
    reasons = f"It is not the same in every sitting, so its average says little. {_APART}"
    return LOT_DECISIONS.named(
        decisions.with_columns(
            decision=pl.when(mixed).then(pl.lit("retest")).otherwise("decision"),
            reasons=pl.when(mixed).then(pl.lit(reasons)).otherwise("reasons"),
            more_ballots=pl.when(~mixed).then("more_ballots"),
        )
    )


def _differences(
    comparisons: pl.DataFrame, gaps: pl.DataFrame, control: str
) -> dict[str, pl.DataFrame]:
    """The same comparisons as pairs, which name their products in sorted order."""
    estimate, se, freedom = gaps.select("estimate", "se", "freedom").cast(pl.Float64).to_numpy().T
    lo, hi, margin = comparisons.select("lo", "hi", "margin").to_numpy().T
    first, control_name = (comparisons["product"] < control).to_numpy(), pl.lit(control)
    sign = np.where(first, 1, -1)
    return PRODUCT_DIFFERENCES.named(
        comparisons.with_columns(
            product_a=pl.min_horizontal("product", control_name),
            product_b=pl.max_horizontal("product", control_name),
            measure=pl.lit("score_difference"),
            estimate=sign * estimate,
            lo=np.where(first, lo, -hi),
            hi=np.where(first, hi, -lo),
            probability=stdtr(freedom, sign * estimate / se),
            verdict=pair_verdict(lo, hi, margin),
        )
    )
