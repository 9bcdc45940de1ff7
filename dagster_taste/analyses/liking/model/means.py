"""Products' means on one question, compared within each person."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from dagster_taste.stats.intervals import letters_of, p_highest, pair_verdict
from dagster_taste.stats.repeated import mixed_fit

# Products are taken to differ by at least this many standard errors, so pooling is mild.
_LEAST_SPREAD = 2.0
_DRAWS = 4000


@dataclass(frozen=True)
class Means:
    """A multivariate t over the products' means."""

    products: list[str]
    estimate: np.ndarray
    covariance: np.ndarray
    freedom: np.ndarray
    """Of each product: one less than the people who answered about it."""
    first_served: dict[str, float]
    seed: int

    @classmethod
    def of(cls, rows: pl.DataFrame, seed: int) -> Self:
        products = rows["product"].unique().sort().to_list()
        who, which = (
            rows[role].rank("dense").to_numpy().astype(int) - 1 for role in ("panelist", "product")
        )
        y, design, count = rows["score"].to_numpy(), np.eye(len(products))[which], len(products)
        earliest = pl.col("position").eq(pl.col("position").min()).fill_null(False)
        first = rows.select(earliest.cast(float)).to_series().to_numpy()
        # In one order for everybody, being first cannot be told from being that product.
        unexplained = first - (np.bincount(which, first) / np.bincount(which))[which]
        if ordered := bool(unexplained @ unexplained > 0.3 * len(y) * first.var() > 0):
            design = np.column_stack([design, first - first.mean()])
        step = min(np.diff(np.unique(y)), default=1.0)
        fit = mixed_fit(who, design, y, 1e-6 * step**2)

        # From how people scatter, pair by pair: in two camps, some pairs scatter far more.
        people = np.bincount(np.unique(which * len(y) + who) // len(y), minlength=count)
        freedom = np.maximum(people - 1, 1)
        small = np.sqrt(np.append(people / freedom, [1.0] if ordered else []))
        covariance = (fit.influence * small).T @ (fit.influence * small)
        # One person's word has no scatter, and a term that nobody ticked still has some.
        floor = np.where(people > 1, (step / people) ** 2 / 2, y.var() + step**2)
        errors = covariance[:count, :count] + np.diag(floor)
        reach = stdtrit(who.max() or 1, 0.975) * np.sqrt(covariance[-1, -1])
        effect = fit.coefficients[-1]
        served = {"estimate": effect, "lo": effect - reach, "hi": effect + reach} if ordered else {}
        return cls(products, *_pooled(fit.coefficients[:count], errors), freedom, served, seed)

    def differences(self, margin: float) -> pl.DataFrame:
        a, b = np.triu_indices(len(self.products), 1)
        variance, names = np.diag(self.covariance), np.array(self.products)
        se = np.sqrt(variance[a] + variance[b] - 2 * self.covariance[a, b])
        estimate, freedom = (
            self.estimate[a] - self.estimate[b],
            np.minimum(self.freedom[a], self.freedom[b]),
        )
        lo, hi = (estimate + side * stdtrit(freedom, 0.975) * se for side in (-1, 1))
        return pl.DataFrame(
            {
                "product_a": names[a],
                "product_b": names[b],
                "estimate": estimate,
                "lo": lo,
                "hi": hi,
                "probability": stdtr(freedom, estimate / se),
                "verdict": pair_verdict(lo, hi, margin),
                "margin": margin,
            }
        )

    def table(self, verdicts: np.ndarray, low: float, high: float, has_best: bool) -> pl.DataFrame:
        reach = stdtrit(self.freedom, 0.975) * np.sqrt(np.diag(self.covariance))
        ends = {"estimate": self.estimate, "lo": self.estimate - reach, "hi": self.estimate + reach}
        return pl.DataFrame(
            {
                "product": self.products,
                **{name: np.clip(values, low, high) for name, values in ends.items()},
                "letters": letters_of(self.estimate, verdicts),
                "p_best": p_highest(self.draws()) if has_best else None,
            }
        )

    def draws(self) -> np.ndarray:
        rng, freedom = np.random.default_rng(self.seed), np.median(self.freedom)
        errors = rng.multivariate_normal(0 * self.estimate, self.covariance, _DRAWS, method="eigh")
        return self.estimate + errors * np.sqrt(freedom / rng.chisquare(freedom, (_DRAWS, 1)))


def _pooled(means: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior when the products' true means are normal around a level that is not known."""
    centring = np.eye(len(means)) - 1 / len(means)
    error = np.trace(centring @ errors) / (len(means) - 1)
    spread = max(means.var(ddof=1) - error, _LEAST_SPREAD**2 * error)
    precision = np.linalg.inv(errors)
    covariance = np.linalg.inv(precision + centring / spread)
    return covariance @ precision @ means, (covariance + covariance.T) / 2


def chance_of_detection(difference: float, se: float, products: int, people: float) -> float:
    """That two products so far apart, with the others midway, are called different.

    `se` is that of one product's mean, and `people` taste each.
    """
    true = np.zeros(products)
    true[:2] = difference / 2, -difference / 2
    seen = np.random.default_rng(0).normal(true, se, (_DRAWS, products))
    spread = np.maximum(seen.var(axis=1, ddof=1) - se**2, (_LEAST_SPREAD * se) ** 2)
    z = (seen[:, 0] - seen[:, 1]) / (np.sqrt(2) * se) * np.sqrt(spread / (spread + se**2))
    return float(np.mean(z > stdtrit(max(people - 1, 1), 0.975)))
