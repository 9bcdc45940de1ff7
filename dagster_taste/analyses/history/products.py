"""Following a product that returns, such as a reference or a control, from study to study."""

import polars as pl
from scipy.special import stdtrit

_LINE = ["series", "product", "attribute"]
# A change is looked for over so many latest studies, against those before them, and must reach so
# many standard errors. One study has to show more, since the next can still confirm it.
_ALERT_Z, _PAST = {1: 3.3, 2: 2.55, 3: 2.75, 5: 2.75}, 12
# The stated errors count as this many figures when the panel's own unsteadiness is learned.
_TRUST = 30
_FEWEST_PEOPLE = 3


def product_history(means: pl.DataFrame) -> pl.DataFrame:
    """From each person's `mean` of each product and attribute, with its study's `turn`."""
    rows = _alerted(_panel_means(means))
    reach = stdtrit(rows["people"].to_numpy() - 1, 0.975) * rows["se"].to_numpy()
    estimate = pl.col("estimate")
    return rows.with_columns(lo=estimate - reach, hi=estimate + reach).sort("turn", *_LINE)


def _panel_means(means: pl.DataFrame) -> pl.DataFrame:
    """Each person's usual distance from the panel is taken out, so it matters less who came."""
    mean, gap = pl.col("mean"), pl.col("gap")
    usual = (gap.cum_sum() - gap) / gap.cum_count()
    about = "study", "date", "margin", "target_lo", "target_hi"
    return (
        means.sort("turn", *_LINE, "panelist")
        .with_columns(gap=mean - mean.mean().over("turn", *_LINE))
        .with_columns(mean - usual.over(*_LINE, "panelist"))
        .group_by("turn", *_LINE, maintain_order=True)
        .agg(pl.first(*about), estimate=mean.mean(), scatter=mean.var(), people=pl.len().cast(int))
        .with_columns(se=(pl.col("scatter") / pl.col("people")).sqrt())
    )


def _alerted(rows: pl.DataFrame) -> pl.DataFrame:
    estimate, turn = pl.col("estimate"), pl.col("turn")

    def window(values: pl.Expr, length: int, back: int = 0) -> pl.Expr:
        return values.rolling_sum(length, min_samples=1).shift(back).over(_LINE)

    # In its first study, people's levels are still part of the scatter.
    later = pl.when(turn.cum_count() > 1).then("scatter")
    scatter = pl.coalesce(later.rolling_mean(_PAST, min_samples=1), "scatter").over(_LINE)
    judged = (
        rows.filter(pl.col("people") >= _FEWEST_PEOPLE)
        .with_columns(scatter=scatter.clip(pl.col("margin") ** 2 / 16))
        .with_columns(
            step=estimate.diff().over(_LINE) ** 2 / (2 * pl.col("scatter") / pl.col("people"))
        )
    )
    # A whole panel has better and worse days. Capped, so that real changes do not teach us that.
    steps = (
        judged.group_by("turn")
        .agg(total=pl.col("step").clip(0, 6).sum(), n=pl.count("step"))
        .sort("turn")
    )
    learned = ((pl.col("total").cum_sum() + _TRUST) / (pl.col("n").cum_sum() + _TRUST)).shift()
    judged = judged.join(
        steps.select("turn", unsteady=learned.fill_null(1).clip(1)),
        on="turn",
        maintain_order="left",
    )
    people, tests = pl.col("people"), []
    for length, z in _ALERT_Z.items():
        n_now, n_before = window(people, length), window(people, _PAST, length)
        before = window(people * estimate, _PAST, length) / n_before
        change = window(people * estimate, length) / n_now - before
        se = (pl.col("scatter") * pl.col("unsteady") * (1 / n_now + 1 / n_before)).sqrt()
        # The latest study must itself show it, or the trouble is already over.
        clear = (change.abs() > z * se) & (change.abs() > pl.col("margin"))
        tests.append(pl.when(clear & ((estimate - before) / change > 0.5)).then(before))
    before = pl.col("before")
    alert = pl.format(
        "The whole panel scores it {} than before ({}, from {}), so either the product or the "
        "panel has changed.",
        pl.when(estimate < before).then(pl.lit("lower")).otherwise(pl.lit("higher")),
        estimate.round(1),
        before.round(1),
    )
    alerts = judged.with_columns(before=pl.coalesce(tests[::-1])).select(
        "turn", *_LINE, alert=alert
    )
    return rows.join(alerts, on=["turn", *_LINE], how="left", nulls_equal=True)
