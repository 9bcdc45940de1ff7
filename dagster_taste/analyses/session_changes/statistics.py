"""Products that clearly change from one session to another, so that their average misleads."""

import polars as pl
from scipy.special import fdtrc

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.controls import FEWEST_TASTERS
from dagster_taste.analyses.qualification.settings import KnownAnswerSettings
from dagster_taste.reading.sessions import in_time_order
from dagster_taste.rules import finding
from dagster_taste.study import Results, Study, listed
from .tables import PRODUCT_CHANGES

# The chance of any false report in a study.
_FALSE_ALARMS = 0.002
_LEAST_MARGINS = 2
_CELL = ["product", "attribute"]
_SCORE, _OFF = pl.col("score"), pl.col("off")


def analyse(study: Study[KnownAnswerSettings]) -> Results:
    """An F test of sessions for each product and attribute, within tasters."""
    scores = with_ages(study.included, study.settings)
    margins = study.settings.similarity_margins(scores)
    together = scores.group_by("product", "session").agg(pl.col("panelist").n_unique())["panelist"]
    # Where people come on days of their own, the replicate is the occasion that they share.
    occasion = (
        pl.col("session")
        if 2 * (together >= 3).sum() > len(together)
        else "replicate " + pl.col("replicate")
    )
    scores = scores.with_columns(when=occasion)
    turns = in_time_order(scores["when"].unique(maintain_order=True).to_list())
    cells = (
        scores.group_by(*_CELL, "panelist", "when", maintain_order=True)
        .agg(_SCORE.sort().mean())
        .with_columns(order=pl.col("when").cast(pl.Enum(turns)).to_physical())
        .filter(pl.len().over(*_CELL, "panelist") > 1)
        .sort("order", maintain_order=True)
        .with_columns(off=_SCORE - _SCORE.mean().over(*_CELL, "panelist"))
        .with_columns(mean=_OFF.mean().over(*_CELL, "when"))
    )
    mean, when = pl.col("mean"), pl.col("when")
    low, high = (when.sort_by(mean, descending=end).first() for end in (False, True))
    order = pl.col("order")
    rises = order.sort_by(mean).first() < order.sort_by(mean, descending=True).first()
    tests = (
        cells.group_by(_CELL, maintain_order=True)
        .agg(
            between=(mean**2).sum(),
            within=((_OFF - mean) ** 2).sum(),
            sessions=when.n_unique().cast(int) - 1,
            spare=pl.len().cast(int) - when.n_unique() - pl.col("panelist").n_unique() + 1,
            from_session=pl.when(rises).then(low).otherwise(high),
            to_session=pl.when(rises).then(high).otherwise(low),
            change=(mean.max() - mean.min()) * pl.when(rises).then(1).otherwise(-1),
        )
        .filter(pl.col("spare") > 0)
    )
    # One product's own scatter is known poorly, but may be larger than the others'.
    spare = pl.col("spare")
    pooled = (pl.sum("within") / spare.sum()).over("attribute")
    f = (
        pl.col("between")
        / pl.col("sessions")
        / pl.max_horizontal(pooled, pl.col("within") / spare, 1e-9)
    )
    p = fdtrc(
        *tests.select("sessions", spare.sum().over("attribute"), f).cast(pl.Float64).to_numpy().T
    )
    margin = pl.col("attribute").replace_strict(margins, return_dtype=pl.Float64)
    clear = tests.filter(
        pl.Series(p < _FALSE_ALARMS / max(len(tests), 1)),
        pl.col("change").abs() > _LEAST_MARGINS * margin,
    )
    clear = clear.sort(-pl.col("change").abs(), *_CELL)
    products = listed(clear["product"].unique(maintain_order=True))
    findings = (finding("products_changed", products=products),) if products else ()
    return Results(PRODUCT_CHANGES.named(clear), findings)


def not_similar(
    differences: pl.DataFrame, changes: pl.DataFrame, scores: pl.DataFrame
) -> pl.DataFrame:
    """`product_differences`, where what changed, or few tasted, is similar to nothing."""
    few = (
        scores.group_by(_CELL)
        .agg(pl.col("panelist").n_unique())
        .filter(pl.col("panelist") < FEWEST_TASTERS)
    )
    changes = pl.concat([changes.select(_CELL), few.select(_CELL)])
    changed = changes.select(pl.concat_str(_CELL, separator="\0")).to_series().to_list()
    either = pl.any_horizontal(
        pl.concat_str(side, "attribute", separator="\0").is_in(changed)
        for side in ("product_a", "product_b")
    )
    held = either & (pl.col("verdict") == "similar")
    return differences.with_columns(
        pl.when(~held).then(pl.col("survives", "depends_on")),
        verdict=pl.when(held).then(pl.lit("inconclusive")).otherwise("verdict"),
    )
