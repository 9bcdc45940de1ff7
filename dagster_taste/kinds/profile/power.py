"""What a profiling study of a given size can detect.

Product means are simulated from their normal sampling distribution, and judged under the profiling
model's own prior, since its pooling is what makes a lone difference harder to call.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.linalg import helmert
from scipy.special import ndtr, softmax, stdtrit
from scipy.stats import t

from dagster_taste.analyses.profiling.model.consensus import Means
from dagster_taste.analyses.profiling.model.effects import Shapes, product_shapes, shape_prior

_TRIALS = 1500
# The sd of an attribute's effects, in residual sds, and profiling.stan's prior for each usual sd.
_SDS, _LOG_USUAL = np.geomspace(0.01, 30, 40), np.linspace(-2, 2, 17)
_SD_PRIOR = 0.6 * t.pdf(np.log(_SDS), 7, _LOG_USUAL[:, None], 0.48)
_SD_PRIOR += 0.4 * 2 * _SDS * t.pdf(_SDS, 3, 0, 2.5)
_SLOPE_SPREAD = 0.2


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
            # The panel's means count quiet series and loud ones alike.
            by_attribute = panelist_attributes.group_by("attribute").agg(
                pl.col(column).pow(2).mean().sqrt()
            )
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
    The other attributes are taken to say nothing about the pair, which is the harder case.
    """
    rng = np.random.default_rng(seed)
    unit = np.hypot(variances.noise, variances.disagreement)
    se = np.sqrt(_product_variance(size, variances) / size.panelists) / unit
    # The model must estimate the error too, which widens its intervals as it does Student's.
    freedom = (size.panelists - 1) * (size.products - 1)
    judged_se = np.full(size.products - 1, se * stdtrit(freedom, 0.975) / 1.96)
    directions = helmert(size.products).T
    found: list[bool] = []
    while len(found) < _TRIALS:
        true, pairs = planted(size, variances.product_sd, difference, alone, rng)
        means = (true / unit + rng.normal(0, se, true.shape)) @ directions
        shapes = product_shapes([Means(directions, own, judged_se) for own in means])
        found += list(_probabilities_higher(shapes, pairs) > 0.975)
    return float(np.mean(found))


def planted(
    size: ProfileSize, product_sd: float, difference: float, alone: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Attributes × products effects, and on each attribute the pair that has the difference."""
    effects = rng.normal(0, 0 if alone else product_sd, (size.attributes, size.products))
    pairs = rng.random(effects.shape).argsort()[:, :2]
    np.put_along_axis(effects, pairs, difference * (np.array([1, 0]) - (not alone) / 2), axis=1)
    return effects, pairs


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


def _probabilities_higher(attributes: list[Shapes], pairs: np.ndarray) -> np.ndarray:
    """The posterior is a mixture of normals. Arrays are attributes × sds × shapes × directions."""
    estimate = np.array([own.estimate for own in attributes])[:, None]
    variance = np.array([own.variance / own.sd[:, None] ** 2 for own in attributes])[:, None]
    contrast = np.array(
        [
            own.to_effects[:, a] - own.to_effects[:, b]
            for own, (a, b) in zip(attributes, pairs, strict=True)
        ]
    )[:, None]
    total = 1 + _SDS[:, None, None] ** 2 * variance
    mass = softmax(-np.sum(np.log(total) + estimate**2 / total, axis=-1) / 2, axis=(1, 2))
    mass *= shape_prior(attributes[0].to_effects.shape[1])
    given_usual = mass.sum(axis=2) @ _SD_PRIOR.T
    usual = softmax(np.log(given_usual).sum(axis=0) - (_LOG_USUAL / 0.5) ** 2 / 2)
    mass *= (usual / given_usual @ _SD_PRIOR)[..., None]
    mean, spread = (np.sum((1 - 1 / total) * contrast * x, axis=-1) for x in (estimate, contrast))
    return np.sum(mass * ndtr(mean / np.sqrt(spread)), axis=(1, 2))
