"""The panel's own means on one attribute, by least squares, and how far they can be trusted.

A series is never weighed by its own variance here. Whoever perceives an off-note scores it both
higher and less evenly, and would be outvoted by those who always give it zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import stdtrit

from .contrasts import Attribute, Series, linked_products, normal_equations, stacked

# Order effects are held near this many residual sds, which keeps a confounded design solvable.
_ORDER_SD = 0.25
_FLAT_SD = 30.0


@dataclass(frozen=True)
class Means:
    """Sum-to-zero effects, as estimates along directions that have independent errors."""

    directions: np.ndarray
    estimate: np.ndarray
    se: np.ndarray

    @property
    def sd(self) -> float:
        """Roughly, the sd of the true effects."""
        weight = self.se**-4
        excess = np.sum(weight * (self.estimate**2 - self.se**2)) / weight.sum()
        return float(np.sqrt(max(excess, 0.1 * self.se.min() ** 2)))

    @property
    def trust(self) -> np.ndarray:
        """The share of each estimate that is likely to be real."""
        return 1 / (1 + (self.se / self.sd) ** 2)


@dataclass(frozen=True)
class Consensus:
    """`unit` is the residual sd in score units; the rest is in that unit."""

    attribute: Attribute
    linked: np.ndarray
    """A mask of the products that can be compared on it."""
    split: bool
    backwards: list[int]
    """The few panelists who plainly rank the products the other way from most."""
    unit: float
    noise: float
    disagreement: float
    product: Means
    order: Means
    freedom: float
    """The degrees of freedom behind the products' standard errors."""
    patterns: dict[Series, np.ndarray]
    """The contrasts that the rest of the panel predicts for each series."""

    def variance(self, series: Series) -> np.ndarray:
        """Of each of the series' contrasts, for a typical panelist."""
        return self.noise**2 + self.disagreement**2 * series.basis.d


def consensus(
    attribute: Attribute, products: int, replicated: bool, weights: np.ndarray, stretch: float = 1.0
) -> Consensus:
    """With one weight per panelist. `stretch` undoes what those do to the size of the effects."""
    series, (design, d, y) = attribute.compared, stacked(attribute.compared)
    unit, noise2, tau2 = _variances(design, d, y, products, attribute.step, replicated)
    who = np.repeat(np.arange(len(series)), [len(one.y) for one in series])
    say = weights[[one.panelist for one in series]][who]
    y, precision = y / unit, 1 / (noise2 + tau2 * d)
    weighted = design * (say * precision)[:, None]
    information, projection = weighted.T @ design, weighted.T @ y
    is_product, ridge = np.arange(len(projection)) < products, _ridge(len(projection), products)

    # Products are judged against how people differ about them, not against their repeats.
    covariance, between = np.linalg.inv(information + ridge), d > 0
    residual = say * (y - design @ covariance @ projection)
    leverage = np.sum(weighted @ covariance * design, axis=1)
    squares = np.bincount(who, between * precision * residual**2)
    spare = max(np.sum(1 - leverage, where=between), 0.5)
    error2 = squares.sum() / spare / say[between].mean()
    error2 = max(error2, (attribute.step / unit) ** 2 / 12 * precision[between].mean())
    # Satterthwaite's: where a few people make most of the scatter, it is less well known.
    each = between.sum() / len(series)
    freedom = np.clip(
        (each + 2) * squares.sum() ** 2 / (squares @ squares + 1e-30) - 2, 1, max(spare, 1)
    )
    product = _means(information + ridge, stretch * projection, is_product, stretch**2 * error2)
    order = _means(
        information + np.diag(np.where(is_product, 1.0, 1e-3)), projection, ~is_product, 1
    )

    (split, backwards), patterns = camps(attribute, products), {}
    prior = np.diag(np.where(is_product, error2 / product.sd**2, _ORDER_SD**-2))
    for i, one in enumerate(series):
        rows = who == i
        own, x = weighted[rows].T, design[rows]
        others = np.linalg.solve(information + prior - own @ x, projection - own @ y[rows])
        patterns[one] = np.zeros(len(x)) if split else stretch * x @ others
    linked = linked_products(series, products)
    spreads = unit, np.sqrt(noise2), np.sqrt(tau2)
    return Consensus(
        attribute, linked, split, backwards, *spreads, product, order, freedom, patterns
    )


def _variances(
    design: np.ndarray, d: np.ndarray, y: np.ndarray, products: int, step: float, replicated: bool
) -> tuple[float, float, float]:
    """The residual sd, and in that unit the variances of noise and of disagreement."""
    ridge = _ridge(design.shape[1], products)
    residual = y - design @ np.linalg.solve(design.T @ design + ridge, design.T @ y)
    freedom = max(len(y) - (products - 1), len(y) / 2)
    unit = max(np.sqrt(residual @ residual / freedom), step / np.sqrt(12))
    if not (replicated and 0 < np.sum(d == 0) < len(d)):
        return unit, 1.0, 0.0
    squares = (residual / unit) ** 2 * len(y) / freedom
    noise2 = max(squares[d == 0].mean(), 0.01, (step / unit) ** 2 / 12)
    return unit, noise2, max((squares[d > 0].mean() - noise2) / d[d > 0].mean(), 0.03)


def _ridge(columns: int, products: int) -> np.ndarray:
    return np.diag(np.where(np.arange(columns) < products, _FLAT_SD, _ORDER_SD) ** -2.0)


def _means(
    information: np.ndarray, projection: np.ndarray, wanted: np.ndarray, error2: float
) -> Means:
    covariance, basis = np.linalg.inv(information), helmert(wanted.sum())
    variance, axes = np.linalg.eigh(basis @ covariance[np.ix_(wanted, wanted)] @ basis.T)
    estimate = axes.T @ basis @ (covariance @ projection)[wanted]
    return Means(basis.T @ axes, estimate, np.sqrt(error2 * variance))


def camps(attribute: Attribute, products: int) -> tuple[bool, list[int]]:
    """Whether two camps of like size rank the products in opposite ways, or else who is in the
    smaller one. A split panel has no consensus, so nobody can be said to score backwards.
    """
    series = attribute.varying
    designs = [one.basis.design[:, :products] for one in series]
    projections = np.array([design.T @ one.y for design, one in zip(designs, series, strict=True)])
    pattern = np.linalg.svd(projections, full_matrices=False)[2][0]
    sizes = np.array([np.linalg.norm(design @ pattern) for design in designs])
    along = projections @ pattern / np.maximum(sizes, 1e-9)
    freedom = sum(len(one.y) - 1 for one in series) - (products - 2)
    left = sum(one.y @ one.y for one in series) - along @ along
    if freedom < 1:
        return False, []
    clear = 2.5 * np.sqrt(max(left / freedom, attribute.step**2 / 12))
    few, many = sorted((np.flatnonzero(side * along > clear) for side in (-1, 1)), key=len)
    both = len(few) + len(many)
    if 2 * both >= len(series) and len(few) >= max(2, 0.35 * both):
        return True, []
    return False, [series[i].panelist for i in few if 2 * len(many) > len(series)]


def leave_one_out(
    series: list[Series], products: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unpooled differences of all pairs; and without each series in turn, how far they move and
    by what factor their standard errors grow.
    """
    a, b = np.triu_indices(products, 1)
    information, projection = normal_equations(series, weights)
    covariance = np.linalg.inv(information + _ridge(len(projection), products))
    effects = covariance @ projection

    def of_pairs(matrix: np.ndarray) -> np.ndarray:
        return matrix.diagonal()[a] + matrix.diagonal()[b] - 2 * matrix[a, b]

    variance = of_pairs(covariance)
    shift, widening = np.zeros((2, len(series), len(a)), np.float32)
    for i, (one, weight) in enumerate(zip(series, weights, strict=True)):
        # By Woodbury's identity, which needs only the products that this person tasted.
        x, used = one.basis.compact, one.basis.used
        reach = x @ covariance[used]
        gain = np.linalg.solve(np.eye(len(x)) / weight - reach[:, used] @ x.T, reach).T
        moved = gain @ (x @ effects[used] - one.y)
        shift[i], widening[i] = moved[a] - moved[b], np.sqrt(1 + of_pairs(gain @ reach) / variance)
    return effects[a] - effects[b], shift, widening


def unpooled_reach(series: list[Series], products: int) -> np.ndarray:
    """For each pair, how far from zero the classical 95% interval of the difference reaches.

    The error comes from a jackknife over panelists, so it assumes nothing that the model does.
    """
    difference, shift, _ = leave_one_out(series, products, np.ones(len(series)))
    se = np.sqrt((len(series) - 1) * np.var(shift, axis=0))
    return np.abs(difference) + stdtrit(len(series) - 1, 0.975) * se
