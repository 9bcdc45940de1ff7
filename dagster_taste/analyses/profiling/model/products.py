"""The product tables of a profiling study."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from dagster_taste.stats.influence import difference_survival
from dagster_taste.stats.intervals import letters_of, pair_differences, pair_verdict, summarised
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import ORDER_EFFECTS, PRODUCT_MEANS
from ..settings import ProfileSettings
from .consensus import leave_one_out, unpooled_reach
from .contrasts import Panel
from .posterior import AttributePosterior
from .stan_data import ModelInput


def product_tables(
    scores: pl.DataFrame,
    problem: ModelInput,
    posteriors: list[AttributePosterior],
    margins: Mapping[str, float],
    settings: ProfileSettings,
) -> dict[str, pl.DataFrame]:
    panel = problem.panel
    by_name = {each.fit.attribute.name: each for each in posteriors}
    means, differences = [], []
    for attribute in panel.attributes:
        posterior, name = by_name.get(attribute.name), pl.lit(attribute.name).alias("attribute")
        pairs = _differences(problem, posterior, margins[attribute.name])
        differences.append(PRODUCT_DIFFERENCES.frame(pairs.with_columns(name)))
        estimates = _means(panel, posterior, pairs, settings.scale_of(attribute.name))
        means.append(estimates.with_columns(name))
    raw = scores.group_by("attribute", "product").agg(
        raw_mean=pl.col("score").sort().mean(), n=pl.len()
    )
    joined = pl.concat(means, how="diagonal_relaxed").join(
        raw, on=["attribute", "product"], how="left", maintain_order="left"
    )
    counted = joined.with_columns(pl.col("n").fill_null(0))
    return PRODUCT_MEANS.named(counted) | PRODUCT_DIFFERENCES.named(pl.concat(differences))


def _differences(
    problem: ModelInput, posterior: AttributePosterior | None, margin: float
) -> pl.DataFrame:
    panel, weights = problem.panel, problem.weights
    products = np.array(panel.products)
    a, b = np.triu_indices(len(products), 1)
    pairs = pl.DataFrame({"product_a": products[a], "product_b": products[b]}).with_columns(
        measure=pl.lit("score_difference"), verdict=pl.lit("inconclusive"), margin=margin
    )
    if posterior is None:
        return pairs
    summary = pair_differences(posterior.product_effect)
    verdict = pair_verdict(summary["lo"], summary["hi"], margin)
    # Pooling can hide a lone real change, so `similar` must also hold without it.
    reach = unpooled_reach(posterior.fit.attribute.compared, len(products))
    verdict[(verdict == "similar") & ~(reach < margin)] = "inconclusive"
    pairs = pairs.with_columns(**summary, verdict=verdict)
    series = posterior.fit.attribute.compared
    _, shift, widening = leave_one_out(series, len(products), weights[[s.panelist for s in series]])
    return difference_survival(
        pairs, shift, widening, [panel.panelists[s.panelist] for s in series]
    )


def order_effects(panel: Panel, posteriors: list[AttributePosterior]) -> dict[str, pl.DataFrame]:
    frames = [
        pl.DataFrame({"position": panel.positions, **summarised(each.order_effect)}).with_columns(
            attribute=pl.lit(each.fit.attribute.name)
        )
        for each in posteriors
    ]
    return ORDER_EFFECTS.named(pl.concat(frames) if len(panel.positions) > 1 else [])


def _means(
    panel: Panel,
    posterior: AttributePosterior | None,
    pairs: pl.DataFrame,
    scale: tuple[float, float] | None,
) -> pl.DataFrame:
    products = pl.DataFrame({"product": panel.products})
    if posterior is None:
        return products
    summary = summarised(posterior.levels.grand_mean[:, None] + posterior.product_effect)
    return products.with_columns(
        **{name: np.clip(x, *(scale or (-np.inf, np.inf))) for name, x in summary.items()},
        letters=pl.Series(
            letters_of(summary["estimate"], pairs["verdict"].to_numpy()), dtype=pl.String
        ),
    )
