"""Errors that a serving's attributes share, such as a tired palate or a halo.

The likelihood takes attributes as independent, so one off serving would count against a panelist
once per attribute. As in generalised least squares, we take out of each error what the other
attributes' errors predict. Padding then restores each attribute's variance, because the panel's
product effects are no better known for it.
"""

from dataclasses import dataclass

import numpy as np

from .contrasts import Attribute, Series
from .least_squares import RoughFit

_OUTLIER = 4.0


@dataclass(frozen=True)
class Decorrelated:
    """A series' contrasts, and the variance to add to each, in its attribute's unit."""

    y: np.ndarray
    padding: np.ndarray


def decorrelate(
    fits: list[tuple[Attribute, RoughFit]], servings: int
) -> dict[Series, Decorrelated]:
    residuals = [_own_residuals(attribute, fit) for attribute, fit in fits]
    noise = _panelist_noise(residuals)
    # Residuals sum to zero over the panel, so no attribute's product effects reach another's.
    residuals = [_centred(each, noise) for each in residuals]
    errors = np.zeros((servings, len(fits)))
    for a, each in enumerate(residuals):
        for one, residual in each.items():
            errors[one.servings, a] = one.basis.unrotation @ residual / noise[one.panelist]
    precision = np.linalg.inv(_correlation(np.clip(errors, -_OUTLIER, _OUTLIER)))
    sd = errors.std(axis=0) + 1e-12
    predicted = errors - (errors / sd) @ precision / np.diag(precision) * sd

    decorrelated = {}
    for a, ((_, fit), each) in enumerate(zip(fits, residuals, strict=True)):
        shared = {
            one: one.varies * noise[one.panelist] * one.basis.rotation @ predicted[one.servings, a]
            for one in each
        }
        # Repeats and products are restored separately, or disagreement would turn into noise.
        before, after = np.zeros((2, 2))
        for one, residual in each.items():
            stratum, weight = (one.basis.d > 0).astype(int), noise[one.panelist] ** -2
            before += weight * np.bincount(stratum, residual**2, 2)
            after += weight * np.bincount(stratum, (residual - shared[one]) ** 2, 2)
        lost = np.maximum(before / (after + 1e-12) - 1, 0)
        for one, residual in each.items():
            padding = lost[(one.basis.d > 0).astype(int)] * (residual - shared[one]) ** 2
            decorrelated[one] = Decorrelated(one.y / fit.unit - shared[one], padding)
    return decorrelated


def _own_residuals(attribute: Attribute, fit: RoughFit) -> dict[Series, np.ndarray]:
    """Around each series' own slope, as far as it shows: a reversal is no error."""
    residuals, effects = {}, fit.product.shrunk
    for one in attribute.compared:
        y, m = one.y / fit.unit, one.basis.design[:, : len(effects)] @ effects
        residuals[one] = y - (m @ y + 2) / (m @ m + 2) * m
    return residuals


def _panelist_noise(residuals: list[dict[Series, np.ndarray]]) -> dict[int, float]:
    squares: dict[int, list[np.ndarray]] = {}
    for each in residuals:
        for one, residual in each.items():
            squares.setdefault(one.panelist, [np.ones(5)]).append(residual**2)
    return {j: float(np.sqrt(np.concatenate(own).mean())) for j, own in squares.items()}


def _centred(
    residuals: dict[Series, np.ndarray], noise: dict[int, float]
) -> dict[Series, np.ndarray]:
    design = np.vstack([one.basis.design / noise[one.panelist] for one in residuals])
    weighted = np.concatenate([r / noise[one.panelist] for one, r in residuals.items()])
    common = np.linalg.lstsq(design, weighted, rcond=1e-9)[0]
    return {one: residual - one.basis.design @ common for one, residual in residuals.items()}


def _correlation(errors: np.ndarray) -> np.ndarray:
    """Shrunk toward none by as much as chance explains, after Schäfer and Strimmer."""
    z = errors / (np.linalg.norm(errors, axis=0) + 1e-12)
    correlation, identity = z.T @ z, np.eye(z.shape[1])
    # Contrasts and fitted effects leave about two thirds of the servings as freedom.
    chance = 1.5 * np.sum((z.T**2 @ z**2 - correlation**2 / len(z)) * (1 - identity))
    shrinkage = np.clip(chance / (np.sum(correlation**2 * (1 - identity)) + 1e-12), 0.1, 1)
    return identity + (1 - shrinkage) * correlation * (1 - identity)
