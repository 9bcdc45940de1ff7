"""Each lot against the blind control. It is solved exactly, with no sampler."""

import numpy as np
import polars as pl
from scipy.special import stdtr

from dagster_taste.quality.lots import gaps_from_control, lot_tables
from dagster_taste.quality.settings import QualitySettings
from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.study import Finding, Results, Study
from dagster_taste.tables.quality import CONTROL_COMPARISONS, TARGETS
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import PRODUCT_MEANS
from .control import controls_of

# A profile's 5% is too little for any usual panel to accept a lot.
_MARGIN_SHARE = 0.1
_SCORE = pl.col("score")


def analyse(study: Study[QualitySettings]) -> Results:
    scores, settings = study.included, study.settings
    controls = controls_of(study.rows["product"].unique().to_list(), settings)
    observed_range = max(float(np.ptp(scores["score"].to_numpy())), 10.0)
    margins = {
        a: settings.margin_of(a, observed_range, _MARGIN_SHARE)
        for a in scores["attribute"].unique()
    }
    gaps = gaps_from_control(scores, controls)
    tables = lot_tables(gaps, margins, settings.limits.lot_probability, is_signed(scores))
    tables |= TARGETS.named({"product": name, "role": "control"} for name in controls)
    tables |= _differences(tables[CONTROL_COMPARISONS.name], gaps, controls[0])
    means = scores.group_by("attribute", "product").agg(raw_mean=_SCORE.sort().mean(), n=pl.len())
    tables |= PRODUCT_MEANS.named(means.sort("attribute", "product"))
    message = (
        f"With no `margin` in study.toml, a lot may be {min(margins.values()):.3g} from the "
        f"control ({_MARGIN_SHARE:.0%} of the scale). Set the margin that your specification "
        "allows."
    )
    unset = not (settings.margin or settings.score_margin)
    return Results(tables, (Finding("default_margin", "note", message),) * unset)


def is_signed(scores: pl.DataFrame) -> bool:
    """On a scale from much weaker to much stronger, a lower score is a difference too."""
    return bool((scores["score"] < 0).any())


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
