"""What a profiling study of a given size can detect.

Product means are simulated from their normal sampling distribution, and judged under the profiling
model's own prior, since its pooling is what makes a lone difference harder to call.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import stdtrit

_STUDIES, _SWEEPS, _BURN_IN = 1500, 500, 100
_TAIL = 4
_SLOPE_SPREAD = 0.15


@dataclass(frozen=True)
class Variances:
    """Standard deviations in score units."""

    noise: float
    disagreement: float
    product_sd: float

    @classmethod
    def of(cls, panelist_attributes: pl.DataFrame, product_means: pl.DataFrame) -> "Variances":
        """Those of a past study's middling attribute."""

        def panel(column: str) -> float:
            # The model weighs each panelist by precision, but lets none dominate.
            own = pl.col(column).clip(0.65 * pl.col(column).quantile(0.7))
            by_attribute = panelist_attributes.group_by("attribute").agg(own.log().mean().exp())
            return by_attribute.select(pl.col(column).median()).item() or 0.0

        spread = product_means.group_by("attribute").agg(pl.col("estimate").std())
        return cls(
            panel("noise"), panel("disagreement"), spread.select(pl.median("estimate")).item()
        )


@dataclass(frozen=True)
class ProfileSize:
    panelists: int
    products: int
    replicates: int
    attributes: int


def chance_of_detection(
    size: ProfileSize, variances: Variances, difference: float, alone: bool, seed: int = 1
) -> float:
    """That a pair which differs so much on one attribute is called different.

    `alone`: one product departs from the rest, which are alike. Otherwise the rest vary as usual.
    """
    rng = np.random.default_rng(seed)
    unit = np.hypot(variances.noise, variances.disagreement)
    se = np.sqrt(_product_variance(size, variances) / size.panelists) / unit
    true = rng.normal(0, 0 if alone else variances.product_sd, (_STUDIES, size.products))
    true[:, :2] = (difference, 0) if alone else (difference / 2, -difference / 2)
    means = true / unit + rng.normal(0, se, true.shape)
    # The model must estimate the error too, which widens its intervals as it does Student's.
    freedom = (size.panelists - 1) * (size.products - 1)
    judged_se = se * stdtrit(freedom, 0.975) / 1.96
    centred = means - means.mean(axis=1, keepdims=True)
    first_is_higher = _probability_first_is_higher(centred, judged_se, rng)
    return float(np.mean(first_is_higher > 0.975))


def scale_use_error(size: ProfileSize, variances: Variances) -> float:
    """The half-width of a 95% interval on a typical panelist's scale use, before pooling."""
    signal, error = variances.product_sd**2, _product_variance(size, variances)
    reliability = signal / (signal + error / size.panelists)
    q = (size.products - 1) * signal * reliability / error
    information = size.attributes * q / (1 + _SLOPE_SPREAD**2 * q)
    return 1.96 / np.sqrt(information) if information else np.inf


def _product_variance(size: ProfileSize, variances: Variances) -> float:
    """Of one panelist's mean for one product."""
    return variances.disagreement**2 + variances.noise**2 / size.replicates


def _probability_first_is_higher(
    means: np.ndarray, se: float, rng: np.random.Generator
) -> np.ndarray:
    """A Gibbs sampler for all simulated studies at once, with the t prior as a scale mixture."""
    studies, products = means.shape
    effects, sd = means.copy(), means.std(axis=1, keepdims=True) + se / 2
    higher = np.zeros(studies)

    def log_sd_prior(sd: np.ndarray) -> np.ndarray:
        return np.log(sd) - 2 * np.log1p(sd**2 / 3)

    def accepted(log_ratio: np.ndarray) -> np.ndarray:
        return log_ratio > -rng.exponential(size=(studies, 1))

    def total(terms: np.ndarray) -> np.ndarray:
        return terms.sum(axis=1, keepdims=True)

    for sweep in range(_SWEEPS):
        weight = rng.chisquare(_TAIL + 1, means.shape) / (_TAIL + (effects / sd) ** 2)
        # The sd moves once with the effects held, and once carrying them along.
        step = np.exp(rng.normal(0, 0.6, (studies, 1)))
        held = total(weight * (effects / sd) ** 2) * (1 - step**-2) / 2 - (products - 1) * np.log(
            step
        )
        sd = np.where(accepted(held + log_sd_prior(sd * step) - log_sd_prior(sd)), sd * step, sd)
        step = np.exp(rng.normal(0, 0.6, (studies, 1)))
        carried = total((means - effects) ** 2 - (means - effects * step) ** 2) / (2 * se**2)
        sd = np.where(accepted(carried + log_sd_prior(sd * step) - log_sd_prior(sd)), sd * step, sd)

        variance = 1 / (weight / sd**2 + se**-2)
        effects = rng.normal(variance * means / se**2, np.sqrt(variance))
        effects -= variance * total(effects) / total(variance)
        if sweep >= _BURN_IN:
            higher += effects[:, 0] > effects[:, 1]
    return higher / (_SWEEPS - _BURN_IN)
