"""Each lot against the blind control. It is solved exactly, with no sampler."""

import numpy as np
import polars as pl
from scipy.special import stdtr

from dagster_taste.analyses.controls import FEWEST_TASTERS
from dagster_taste.analyses.lots.decisions import lot_comparisons, lot_tables
from dagster_taste.analyses.lots.tables import LOT_DECISIONS
from dagster_taste.rules import finding
from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import PRODUCT_MEANS, TARGETS
from .control import controls_of, paired_scores
from .settings import USUAL_SCALE, DifferenceSettings

_SCORE = pl.col("score")


def analyse(study: Study[DifferenceSettings]) -> Results:
    scores, settings = study.included, study.settings
    controls, paired = controls_of(study.rows, settings), paired_scores(study.rows, settings)
    margins = settings.margins(scores)
    comparisons = lot_comparisons(paired, margins)
    tables = lot_tables(comparisons, settings.limits.lot_probability, void=_void(paired, settings))
    tables |= TARGETS.named({"product": name, "role": "control"} for name in controls)
    decided = comparisons.join(tables[LOT_DECISIONS.name], on="product", maintain_order="left")
    tables |= _differences(decided, controls[0])
    means = scores.group_by("attribute", "product").agg(raw_mean=_SCORE.sort().mean(), n=pl.len())
    tables |= PRODUCT_MEANS.named(means.sort("attribute", "product"))
    if settings.margin or settings.score_margin:
        return Results(tables)
    least = min(map(settings.margin_of, margins))
    assumed = "" if settings.scale else f", which is taken to end at {USUAL_SCALE[1]:g}"
    note = finding(
        "default_margin.lots", margin=least, share=settings.MARGIN_SHARE, assumed=assumed
    )
    return Results(tables, (note,))


def _void(paired: pl.DataFrame, settings: DifferenceSettings) -> dict[str, str]:
    """The lots whose blind control was scored over halfway to the largest difference, with why."""
    days = (
        paired.filter(~pl.col("is_control"))
        .group_by("product", "attribute", "session")
        .agg(level=pl.mean("panel_control"), tasters=pl.col("own_control").count())
    )
    level, tasters = pl.col("level"), pl.col("tasters")
    overall = ((level * tasters).sum() / tasters.sum()).over("product", "attribute")
    days = days.with_columns(
        level=pl.when(tasters >= FEWEST_TASTERS).then(level).otherwise(overall)
    )
    void = {}
    for lot, name, seen in days.sort(level.abs()).select("product", "attribute", "level").rows():
        # With no scale, a wide margin tells of a long one.
        longest = max(USUAL_SCALE[1], settings.margin_of(name) / settings.MARGIN_SHARE)
        low, high = settings.scale_of(name) or (USUAL_SCALE[0], longest)
        if seen is not None and abs(seen) >= (max(low, 0) + high) / 2:
            void[lot] = (
                f"The test is void: the blind control scored {seen:.1f} on {name}, on a scale "
                f"{'that ends' if settings.scale_of(name) else 'taken to end'} at {high:g}, though "
                "it is the reference itself. Check the samples and their codes, and taste again."
            )
    return void


def _differences(comparisons: pl.DataFrame, control: str) -> dict[str, pl.DataFrame]:
    """The same comparisons as pairs, which name their products in sorted order."""
    names = ("estimate", "se", "tasters", "lo", "hi", "margin")
    estimate, se, tasters, lo, hi, margin = comparisons.select(names).cast(pl.Float64).to_numpy().T
    # Where the evidence leaves a lot open, nothing about it is shown to be similar.
    held = (comparisons["decision"] == "retest").to_numpy() | (tasters < FEWEST_TASTERS)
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
            probability=stdtr(tasters - 1, sign * estimate / se),
            verdict=pair_verdict(lo, hi, np.where(held, 0, margin)),
        )
    )
