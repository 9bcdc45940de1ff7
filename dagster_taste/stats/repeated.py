"""Answers that the same people give several times, as to each product or at each age."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc


@dataclass(frozen=True)
class MixedFit:
    """Generalised least squares with a random level for each person, which integrates out."""

    coefficients: np.ndarray
    covariance: np.ndarray
    """If everybody's errors are alike."""
    influence: np.ndarray
    """People × coefficients: what each person's residuals add to the estimates."""
    error: float
    """The variance within a person, with its degrees of `freedom`."""
    freedom: float
    within: np.ndarray
    """The residuals within each person."""


def person_sums(who: np.ndarray, values: np.ndarray) -> np.ndarray:
    totals = np.zeros((who.max() + 1, *values.shape[1:]))
    np.add.at(totals, who, values)
    return totals


def person_means(who: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's person's mean."""
    return (person_sums(who, values).T / np.bincount(who)).T[who]


def mixed_fit(who: np.ndarray, design: np.ndarray, y: np.ndarray, least_error: float) -> MixedFit:
    """`who` numbers the people from 0. The two variances are estimated by moments."""
    visits, own_design, own_y = np.bincount(who), person_means(who, design), person_means(who, y)

    def fitted(share: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        x, z = design - share[:, None] * own_design, y - share * own_y
        inverse = np.linalg.pinv(x.T @ x, 1e-10, hermitian=True)
        coefficients = inverse @ (x.T @ z)
        return coefficients, inverse, x, z - x @ coefficients

    apart = fitted(np.zeros(len(y)))[-1]
    _, inverse, _, within = fitted(np.ones(len(y)))
    spare = len(y) - len(visits) - np.linalg.matrix_rank(inverse)
    overall = max(len(y) - design.shape[1], 1)
    total = apart @ apart / overall
    # Where nobody answers twice, a person's level is part of the error.
    error = max(within @ within / spare if spare > 2 else total, least_error)
    coefficients, inverse, x, left = fitted(
        1 - (1 + visits[who] * max(total - error, 0) / error) ** -0.5
    )
    influence = person_sums(who, x * left[:, None]) @ inverse
    freedom = spare if spare > 2 else overall
    return MixedFit(coefficients, error * inverse, influence, error, freedom, within)


def permutation_chi2(table: np.ndarray) -> tuple[float, int, float]:
    """Whether products differ, by shuffling each person's answers: chi², its freedom and p.

    `table` is people × products, with NaN for none. Of ticks this is Cochran's Q, and of ranks
    Friedman's test, or Durbin's in incomplete blocks.
    """
    given = ~np.isnan(table)
    table, given = table[given.sum(axis=1) > 1], given[given.sum(axis=1) > 1]
    count = given.sum(axis=1)
    centred = np.nan_to_num(table - np.nansum(table, axis=1, keepdims=True) / count[:, None])
    variance = np.sum(centred**2, axis=1) / (count - 1)
    covariance = np.diag(variance @ given) - (given.T * variance / count) @ given
    freedom, totals = int(np.linalg.matrix_rank(covariance, 1e-8)), centred.sum(axis=0)
    if not freedom:
        return np.nan, table.shape[1] - 1, np.nan
    chi2 = float(totals @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ totals)
    return chi2, freedom, float(chdtrc(freedom, chi2))
