"""Errors that the attributes of one serving have in common.

Attributes are fitted as independent, so one off serving would count once for each. What the other
attributes predict of an error is taken out, as in generalised least squares.
"""

from dataclasses import dataclass

import numpy as np

_OUTLIER = 4.0


@dataclass(frozen=True)
class SharedErrors:
    predicted: np.ndarray
    """Servings × attributes."""
    whole: np.ndarray
    """For each attribute, the sd of its errors over that of what is left of them."""
    along_patterns: float
    """The variance added to the sums behind slopes, where it cannot be told from scale use."""
    in_squares: float
    """The variance that each contrast adds to a log sd, beyond that of independent normals."""


def shared_errors(residuals: np.ndarray, patterns: np.ndarray) -> SharedErrors:
    """Both are servings × attributes, and the residuals have an sd of about 1."""
    errors = np.clip(residuals, -_OUTLIER, _OUTLIER)
    correlation, sd = _shrunk_correlation(errors), errors.std(axis=0) + 1e-12
    precision, apart = np.linalg.inv(correlation), 1 - np.eye(len(sd))
    rest = (errors / sd) @ precision / np.diag(precision) * sd
    along_patterns = np.sum(apart * correlation * (patterns.T @ patterns))
    together = np.sum(apart * _shrunk_correlation(rest**2 - np.mean(rest**2, axis=0))) / len(sd)
    # Residuals show about half of the errors' excess kurtosis.
    kurtosis = 2 * (np.mean(residuals**4) / (np.mean(residuals**2) ** 2 + 1e-12) - 3)
    in_squares = max(together, 0) + np.clip(kurtosis, 0, 3) / 4
    whole = sd / (rest.std(axis=0) + 1e-12)
    return SharedErrors(errors - rest, whole, max(along_patterns, 0), in_squares)


def _shrunk_correlation(columns: np.ndarray) -> np.ndarray:
    """Shrunk toward none by as much as chance explains, after Schäfer and Strimmer."""
    z = columns / (np.linalg.norm(columns, axis=0) + 1e-12)
    correlation, identity = z.T @ z, np.eye(z.shape[1])
    # Contrasts and fitted effects leave about two thirds of the servings as freedom.
    chance = 1.5 * np.sum((z.T**2 @ z**2 - correlation**2 / len(z)) * (1 - identity))
    shrinkage = np.clip(chance / (np.sum(correlation**2 * (1 - identity)) + 1e-12), 0.1, 1)
    return identity + (1 - shrinkage) * correlation * (1 - identity)
