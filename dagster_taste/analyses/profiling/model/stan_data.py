"""The data block of profiling.stan."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .consensus import Consensus, consensus
from .contrasts import Panel, linked_products
from .effects import Shapes, product_shapes, shape_prior
from .series import SeriesSums
from .weights import weights_in_means

_PEOPLE_SD = 0.27
P_REVERSED = 0.04
"""The prior odds that a series runs backwards."""
MISSED_SD = 0.1
"""Of the slope of a series that misses the differences."""


@dataclass(frozen=True)
class ModelInput:
    """The part of a panel that goes to Stan: the attributes on which scores vary."""

    panel: Panel
    attributes: list[Consensus]
    weights: np.ndarray
    """Each panelist's say in the means."""
    series: SeriesSums

    @classmethod
    def of(cls, panel: Panel) -> "ModelInput | None":
        products, equal = len(panel.products), np.ones(len(panel.panelists))
        # One person's word is not a panel's.
        usable = [
            a
            for a in panel.attributes
            if len(a.varying) >= 2 and linked_products(a.compared, products).sum() >= 2
        ]
        if not usable:
            return None
        plain = [consensus(a, products, panel.replicated, equal) for a in usable]
        weights, stretch = weights_in_means(plain, len(equal))
        fits = [consensus(a, products, panel.replicated, weights, stretch) for a in usable]
        followed = []
        for fit in fits:
            # A few who score backwards can cancel the very pattern that would show it.
            rest = np.where(np.isin(np.arange(len(weights)), fit.backwards), 0, weights)
            if fit.backwards:
                patterns = consensus(fit.attribute, products, panel.replicated, rest).patterns
                fit = replace(fit, patterns=patterns)
            followed.append(fit)
        return cls(panel, fits, weights, SeriesSums.of(panel, followed))

    @cached_property
    def product_shapes(self) -> list[Shapes]:
        return product_shapes([fit.product for fit in self.attributes])

    @cached_property
    def order_shapes(self) -> list[Shapes]:
        independent = np.eye(len(self.panel.positions))[None]
        return [Shapes.of(fit.order, independent) for fit in self.attributes]

    def stan_data(self) -> dict[str, Any]:
        return self._products() | self._panelists()

    def _products(self) -> dict[str, Any]:
        fits = self.attributes
        return {
            "A": len(fits),
            "P": len(self.panel.products),
            "R": len(self.panel.positions),
            "S": len(self.product_shapes[0].estimate),
            "product_means": _columns(x.estimate for x in self.product_shapes),
            "product_variance": _columns(x.variance for x in self.product_shapes),
            "product_sd": _columns(x.sd for x in self.product_shapes),
            "shape_prior": shape_prior(len(self.panel.products)),
            "error_freedom": [fit.freedom for fit in fits],
            "order_means": _columns(x.estimate for x in self.order_shapes),
            "order_variance": _columns(x.variance for x in self.order_shapes),
        }

    def _panelists(self) -> dict[str, Any]:
        own = self.series
        squares, freedom = own.squares * ~own.quiet, own.freedom * ~own.quiet
        freedoms, series_with = np.unique(freedom, return_counts=True)
        missed = own.slope_variance + MISSED_SD**2
        return self._guesses(squares, freedom) | {
            "J": own.panelists,
            "N": len(own.slope),
            "panelist": own.panelist + 1,
            "attribute": own.attribute + 1,
            "slope": own.slope,
            "slope_variance": own.slope_variance,
            # Never 0, so that no slope is impossible.
            "density_if_missed": np.exp(-np.minimum(own.slope**2 / missed, 100) / 2) / missed**0.5,
            "p_reversed": P_REVERSED,
            "squares": squares,
            "freedom": freedom,
            "K": len(freedoms),
            "freedoms": freedoms,
            "series_with": series_with,
            "repeats": own.repeats,
        }

    def _guesses(self, squares: np.ndarray, freedom: np.ndarray) -> dict[str, Any]:
        own, fits = self.series, self.attributes
        count, weight = own.total(freedom.sum(axis=0)), 1 / (own.slope_variance + _PEOPLE_SD**2)
        apart = own.total(freedom[1] * (own.repeats > 0))
        precisions = np.array([own.total(weight), count / (1 + count / 500), apart / 5])
        doubt = 1 / (1 + _PEOPLE_SD**2 * precisions)
        se = _PEOPLE_SD * np.sqrt(doubt)
        noise = np.log((own.total(np.sum(squares / own.typical, axis=0)) + 5) / (count + 5)) / 2
        return {
            "scale_guess": 1 + own.total(weight * (own.slope - 1)) * se[0] ** 2,
            "noise_guess": noise,
            **dict(zip(("scale_se", "noise_se", "disagreement_se"), se, strict=True)),
            "scale_tails": 0.3 * doubt[0] ** 2,
            "attribute_noise_guess": np.log([0.85 * fit.noise for fit in fits]),
            "disagreement_guess": np.log([f.disagreement / f.noise or 0.4 for f in fits]).mean(),
        }


def _columns(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.column_stack([array.ravel() for array in arrays])
