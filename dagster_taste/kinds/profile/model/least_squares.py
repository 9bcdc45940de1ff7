"""Quick classical fits of one attribute. They steer the sampler and cross-check its verdicts."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import chdtri, stdtrit

from .contrasts import Attribute, Series, stacked

# Order effects are held near this many residual sds, which keeps a confounded design solvable.
_ORDER_SD = 0.25
_FLAT_SD = 30.0
# No series counts as quieter than this share of the residual sd at this quantile of the panel.
_QUIETEST, _TYPICAL_QUANTILE = 0.65, 0.7


@dataclass(frozen=True)
class RoughEffects:
    """Sum-to-zero effects, as estimates along directions that have independent errors."""

    directions: np.ndarray
    estimate: np.ndarray
    se: np.ndarray

    @property
    def sd(self) -> float:
        """Roughly, the sd of the true effects."""
        weight = self.se**-4
        excess = np.sum(weight * (self.estimate**2 - self.se**2)) / weight.sum()
        return float(np.sqrt(max(excess, 0.3 * self.se.min() ** 2)))

    @property
    def shrunk(self) -> np.ndarray:
        return self.directions @ (self.estimate / (1 + (self.se / self.sd) ** 2))


@dataclass(frozen=True)
class RoughFit:
    """`unit` is the residual sd in score units; the rest is in that unit."""

    unit: float
    noise: float
    disagreement: float
    product: RoughEffects
    order: RoughEffects


def rough_fit(attribute: Attribute, products: int, replicated: bool) -> RoughFit:
    design, d, y = stacked(attribute.compared)
    ridge = _ridge(design.shape[1], products)
    residual = y - design @ np.linalg.solve(design.T @ design + ridge, design.T @ y)
    freedom = max(len(y) - (products - 1), len(y) / 2)
    unit = max(np.sqrt(residual @ residual / freedom), attribute.step / np.sqrt(12))
    squares = (residual / unit) ** 2 * len(y) / freedom

    noise2, tau2 = 1.0, 0.0
    if replicated and 0 < np.sum(d == 0) < len(d):
        noise2 = max(squares[d == 0].mean(), 0.01)
        tau2 = max((squares[d > 0].mean() - noise2) / d[d > 0].mean(), 0.03)
    weighted = design.T / (noise2 + tau2 * d)
    information, projection = weighted @ design, weighted @ y / unit
    is_product = np.arange(len(projection)) < products
    # Panelists differ in slope, which blurs the size of the pattern more than its shape.
    product = _rough_effects(
        information + ridge, projection, is_product, 0.2**2 / len(attribute.compared)
    )
    order = _rough_effects(
        information + np.diag(np.where(is_product, 1.0, 1e-3)), projection, ~is_product, 0
    )
    return RoughFit(float(unit), np.sqrt(noise2), np.sqrt(tau2), product, order)


@dataclass(frozen=True)
class Padding:
    """Variance added to a series, in squared units, and its real sd as a share of the padded."""

    variance: float
    real_share: float


def paddings(attribute: Attribute, fit: RoughFit) -> dict[Series, Padding]:
    """Caps the weight of series that are clearly much quieter than the rest, or constant.

    Someone who barely perceives an attribute scores near zero every time. Weighed by precision,
    a few such people would outvote the panel and erase real differences between the products.
    """
    effects, floor = fit.product.shrunk, (attribute.step / fit.unit) ** 2 / 12
    variances, upper_bounds = {}, {}
    for one in attribute.compared:
        y, m = one.y / fit.unit, one.basis.design[:, : len(effects)] @ effects
        slope = m @ y / (m @ m) if len(y) > 1 and m.any() else 0.0
        squares, freedom = np.sum((y - slope * m) ** 2), max(len(y) - 1, 1)
        variances[one] = max(squares / freedom, floor)
        upper_bounds[one] = squares / chdtri(freedom, 0.9)
    typical = np.quantile([variances[one] for one in attribute.varying], _TYPICAL_QUANTILE)
    added = {
        one: max(_QUIETEST**2 * typical - max(upper_bounds[one], floor), 0) for one in variances
    }
    # With few servings on a coarse scale, some ties are luck. Only the excess is padded.
    ties = [one for one in variances if not one.varies]
    step_share = min(np.sqrt(12 * floor / (2 * np.pi * typical)), 1)
    by_luck = sum(step_share ** len(one.y) / np.sqrt(len(one.y) + 1) for one in variances)
    for one in ties:
        added[one] *= max(1 - by_luck / len(ties), 0)
    return {
        one: Padding(added[one], np.sqrt(variance / (variance + added[one])))
        for one, variance in variances.items()
    }


def _ridge(columns: int, products: int) -> np.ndarray:
    return np.diag(np.where(np.arange(columns) < products, _FLAT_SD, _ORDER_SD) ** -2.0)


def _rough_effects(
    information: np.ndarray, projection: np.ndarray, wanted: np.ndarray, blur: float
) -> RoughEffects:
    covariance = np.linalg.inv(information)
    basis = helmert(wanted.sum())
    estimate = basis @ (covariance @ projection)[wanted]
    variance, axes = np.linalg.eigh(
        basis @ covariance[np.ix_(wanted, wanted)] @ basis.T + blur * np.outer(estimate, estimate)
    )
    return RoughEffects(basis.T @ axes, axes.T @ estimate, np.sqrt(variance))


def panel_is_split(attribute: Attribute, products: int) -> bool:
    """Whether two camps of like size rank the products in opposite ways.

    Then there is no consensus, and nobody can be said to score backwards.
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
        return False
    clear = 2.5 * np.sqrt(max(left / freedom, attribute.step**2 / 12))
    camps = np.sum(along > clear), np.sum(along < -clear)
    return bool(sum(camps) >= len(series) / 2 and min(camps) >= max(2, 0.35 * sum(camps)))


def leave_one_out(
    series: list[Series], products: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unpooled differences of all pairs; and without each series in turn, how far they move and
    by what factor their standard errors grow.
    """
    a, b = np.triu_indices(products, 1)
    information = np.array([one.basis.information for one in series]) * weights[:, None, None]
    projections = np.array([one.basis.design.T @ one.y for one in series]) * weights[:, None]
    total = information.sum(axis=0) + _ridge(projections.shape[1], products)
    # The first of each stack is with everybody.
    covariance = np.linalg.inv([total, *(total - information)])
    effects = np.einsum(
        "skl,sl->sk",
        covariance,
        [projections.sum(axis=0), *(projections.sum(axis=0) - projections)],
    )
    difference = effects[:, a] - effects[:, b]
    variance = covariance[:, a, a] + covariance[:, b, b] - 2 * covariance[:, a, b]
    return difference[0], difference[1:] - difference[0], np.sqrt(variance[1:] / variance[0])


def unpooled_reach(series: list[Series], products: int) -> np.ndarray:
    """For each pair, how far from zero the classical 95% interval of the difference reaches.

    The error comes from a jackknife over panelists, so it assumes nothing that the model does.
    """
    difference, shift, _ = leave_one_out(series, products, np.ones(len(series)))
    se = np.sqrt((len(series) - 1) * np.var(shift, axis=0))
    return np.abs(difference) + stdtrit(len(series) - 1, 0.975) * se
