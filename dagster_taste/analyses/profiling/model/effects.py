"""The prior on product effects, which borrows from the other attributes, and their posterior."""

from dataclasses import dataclass, replace

import numpy as np

from .consensus import Means

# Products that are alike on other attributes tend to be alike on this one. Each shape mixes that
# likeness with this share of independence. In the last shape, one product stands out alone.
_INDEPENDENCE = np.array([0.02, 0.1, 0.3, 1.0])
# The last shape's prior weight against all the others', shared among the products.
_ALONE = 0.5
_SDS = np.geomspace(0.02, 50, 80)


@dataclass(frozen=True)
class Shapes:
    """One attribute's means under each shape, along directions where all errors are Normal(0, 1).

    Each array has the shapes on its first axis.
    """

    estimate: np.ndarray
    variance: np.ndarray
    """Of the true effects along those directions, if their sd is `sd`."""
    to_effects: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, means: Means, covariances: np.ndarray) -> "Shapes":
        whiten = means.directions / means.se
        variance, axes = np.linalg.eigh(whiten.T @ covariances @ whiten)
        to_effects, sd = means.directions * means.se @ axes, np.ones(len(covariances))
        return cls(means.estimate / means.se @ axes, np.maximum(variance, 0), to_effects, sd)

    def at_likely_sds(self) -> "Shapes":
        """One size then suits all shapes, so that the sampler can pass between them."""
        total = 1 + _SDS[:, None, None] ** 2 * self.variance
        misfit = np.sum(np.log(total) + self.estimate**2 / total, axis=-1).T + np.log(_SDS) ** 2
        sd = _SDS[misfit.argmin(axis=1)]
        return replace(self, variance=self.variance * sd[:, None] ** 2, sd=sd)

    def draw(
        self, shape: np.ndarray, size: np.ndarray, error: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draws × effects, given draws of the shape, the factor on `sd` and the errors' size."""
        signal = size[:, None] ** 2 * self.variance[shape]
        trust = signal / (signal + error[:, None] ** 2)
        along = rng.normal(trust * self.estimate[shape], np.sqrt(trust) * error[:, None])
        effects = np.empty((len(size), self.to_effects.shape[1]))
        for s, matrix in enumerate(self.to_effects):
            effects[shape == s] = along[shape == s] @ matrix.T
        return effects


def shape_prior(products: int) -> np.ndarray:
    # Any product might have been the one to stand out, and only the likeliest is tried.
    weights = np.append(np.full(len(_INDEPENDENCE), 1 / len(_INDEPENDENCE)), _ALONE / products)
    return weights / weights.sum()


def product_shapes(attributes: list[Means]) -> list[Shapes]:
    products = len(attributes[0].directions)
    identity = np.eye(products) - 1 / products
    likeness = []
    for means in attributes:
        # In standard errors, so that an attribute counts by how much it shows.
        scaled = means.directions * np.sqrt(np.mean(means.se**-2))
        shrunk = scaled @ (means.trust * means.estimate)
        likeness.append(np.outer(shrunk, shrunk) + 0.1 * means.trust.mean() * identity)
    shapes, everything = [], sum(likeness)
    for means, own in zip(attributes, likeness, strict=True):
        others = everything - own + 1e-6 * identity
        odd = identity[np.abs(means.directions @ (means.trust * means.estimate)).argmax()]
        alike, alone = (x * (products - 1) / np.trace(x) for x in (others, np.outer(odd, odd)))
        mixed = [(1 - share) * alike + share * identity for share in _INDEPENDENCE]
        covariances = np.array([*mixed, 0.95 * alone + 0.05 * identity])
        shapes.append(Shapes.of(means, covariances).at_likely_sds())
    return shapes
