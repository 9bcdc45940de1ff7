"""The chance that one product is ranked above another, with guards for people who differ."""

import numpy as np
import polars as pl
from scipy.linalg import helmert
from scipy.special import betainc, betaincinv, expit

from dagster_taste.stats.intervals import ENDS, summarised
from dagster_taste.stats.shares import share_verdict
from .orders import Orders

# How often rankings that do follow one order may be said not to.
_FALSE_ALARMS = 0.02
_REPLICATES = 200
_DRAWS_AT_ONCE = 2_000_000


def widened(orders: Orders, draws: np.ndarray) -> np.ndarray:
    """Draws of the worths, stretched where people scatter more than the model expects.

    That is so in two camps, and when each person ranks several times.
    """
    mean, basis = draws.mean(axis=0), helmert(draws.shape[1]).T
    curvature, gradients = orders.information(mean)
    size, axes = np.linalg.eigh(basis.T @ curvature @ basis + 0.5 * np.eye(basis.shape[1]))
    whiten = basis @ axes / np.sqrt(size)
    scatter, directions = np.linalg.eigh((gradients @ whiten).T @ (gradients @ whiten))
    # Chance alone spreads these up to Marchenko and Pastur's edge.
    beyond = scatter > (1 + np.sqrt(len(size) / len(gradients))) ** 2
    usual = scatter[~beyond].mean() if not beyond.all() else 1.0
    stretch = np.sqrt(np.where(beyond, scatter, max(usual, 1.0)))
    along = (draws - mean) @ basis @ axes * np.sqrt(size) @ directions
    return mean + (along * stretch) @ directions.T @ whiten.T


def differences(orders: Orders, draws: np.ndarray, margin: float) -> tuple[pl.DataFrame, bool]:
    """Rows of `product_differences`, and whether the model fits. If not, plain counts decide."""
    a, b = np.triu_indices(len(orders.products), 1)
    parts = np.array_split(np.arange(len(a)), -(-len(a) * len(draws) // _DRAWS_AT_ONCE))
    shares = (expit(draws[:, a[part]] - draws[:, b[part]]) for part in parts)
    pairs = pl.concat(
        pl.DataFrame(summarised(own) | {"probability": np.mean(own > 0.5, axis=0)})
        for own in shares
    )
    if not (fits := _follow_one_order(orders, draws.mean(axis=0))):
        above, people = (counts[a, b] for counts in orders.head_to_head())
        beta = above + 1, people - above + 1
        lo, hi = (betaincinv(*beta, end) for end in ENDS)
        pairs = pairs.with_columns(
            estimate=beta[0] / (people + 2), lo=lo, hi=hi, probability=1 - betainc(*beta, 0.5)
        )
    names = np.array(orders.products)
    return pairs.with_columns(
        attribute=pl.lit(orders.attribute),
        product_a=names[a],
        product_b=names[b],
        measure=pl.lit("preference_share"),
        verdict=share_verdict(pairs["lo"].to_numpy(), pairs["hi"].to_numpy(), margin),
        margin=margin,
    ), fits


def _follow_one_order(orders: Orders, worth: np.ndarray) -> bool:
    """A product that divides people is put first or last more often than the model has it."""
    served, rng = ~np.isnan(orders.ranks), np.random.default_rng(0)
    ranking, product = np.nonzero(served)
    # Each ranking keeps its own pattern of places, ties included.
    places = np.sort(orders.ranks - np.nanmean(orders.ranks, axis=1, keepdims=True), axis=1)
    places = places[~np.isnan(places)]

    def spreads(order: np.ndarray) -> np.ndarray:
        count = np.bincount(product)
        means = np.bincount(product[order], places) / count
        return np.bincount(product[order], places**2) / count - means**2

    seen = spreads(np.lexsort((orders.ranks[served], ranking)))
    made = np.array(
        [
            spreads(np.lexsort((-worth[product] - rng.gumbel(size=len(product)), ranking)))
            for _ in range(_REPLICATES)
        ]
    )
    if served.sum(axis=1).max() < 3:
        return True
    # People may agree more than the model has it, which does no harm. Only the contrast counts.
    seen, made = seen - seen.mean(), made - made.mean(axis=1, keepdims=True)
    centre, sd = made.mean(axis=0), made.std(axis=0) + 1e-9
    misfit = np.sum(((made - centre) / sd) ** 2, axis=1)
    return bool(np.sum(((seen - centre) / sd) ** 2) <= np.quantile(misfit, 1 - _FALSE_ALARMS))
