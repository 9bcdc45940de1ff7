"""The data block of profiling.stan, and the map between its indices and the panel's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .contrasts import Attribute, Panel, Series, linked_products
from .least_squares import Padding, RoughFit, paddings, panel_is_split, rough_fit
from .shared_errors import Decorrelated, decorrelate

P_REVERSED = 0.02
REVERSED_SPREAD = 0.35
OWN_DISAGREEMENT = 1.5
_TYPICAL_SPREAD = 0.2


@dataclass(frozen=True)
class FittedAttribute:
    attribute: Attribute
    rough: RoughFit
    linked: np.ndarray
    """A mask of the products that can be compared on it."""
    split: bool
    padding: dict[Series, Padding]

    @property
    def noise_floor(self) -> float:
        return (self.attribute.step / self.rough.unit) ** 2 / 12

    @property
    def p_reversed(self) -> float:
        return 0.0 if self.split else P_REVERSED


@dataclass(frozen=True)
class Problem:
    """The part of a panel that goes to Stan: the attributes on which scores vary."""

    panel: Panel
    attributes: list[FittedAttribute]

    @classmethod
    def of(cls, panel: Panel) -> "Problem":
        products = len(panel.products)
        attributes = []
        for attribute in panel.attributes:
            linked = linked_products(attribute.compared, products)
            # One person's word is not a panel's.
            if len(attribute.varying) >= 2 and linked.sum() >= 2:
                rough = rough_fit(attribute, products, panel.replicated)
                split = panel_is_split(attribute, products)
                attributes.append(
                    FittedAttribute(attribute, rough, linked, split, paddings(attribute, rough))
                )
        return cls(panel, attributes)

    @cached_property
    def panelists(self) -> dict[int, int]:
        """From the panel's index to Stan's, counted from 0."""
        present = {one.panelist for each in self.attributes for one in each.attribute.compared}
        return {panelist: j for j, panelist in enumerate(sorted(present))}

    @cached_property
    def decorrelated(self) -> dict[Series, Decorrelated]:
        fits = [(each.attribute, each.rough) for each in self.attributes]
        return decorrelate(fits, self.panel.servings)

    @property
    def own_disagreement(self) -> float:
        return OWN_DISAGREEMENT * self.panel.replicated

    def stan_data(self) -> dict[str, Any]:
        rough = [each.rough for each in self.attributes]
        data = {
            "J": len(self.panelists),
            "A": len(self.attributes),
            "P": len(self.panel.products),
            "R": len(self.panel.positions),
            "replicated": int(self.panel.replicated),
            "noise_floor": [each.noise_floor for each in self.attributes],
            "p_reversed": [each.p_reversed for each in self.attributes],
            "own_disagreement": self.own_disagreement,
            "reversed_spread": REVERSED_SPREAD,
            "fused": 1,
            "log_product_sd_guess": np.log([fit.product.sd for fit in rough]),
            "log_noise_guess": np.log([0.9 * fit.noise for fit in rough]),
            "log_disagreement_guess": np.log([fit.disagreement or 0.4 for fit in rough]).mean(),
        }
        for name in ("product", "order"):
            guesses = [getattr(fit, name) for fit in rough]
            data[f"{name}_directions"] = np.array([guess.directions for guess in guesses])
            data[f"{name}_guess"] = np.array([guess.estimate for guess in guesses]).T
            data[f"{name}_se"] = np.array([guess.se for guess in guesses]).T
        return data | self._contrasts() | self._panelist_guesses()

    def _contrasts(self) -> dict[str, Any]:
        starts, series, y, padding = {}, [], [], []
        columns = elements = 0
        for a, each in enumerate(self.attributes):
            for one in each.attribute.compared:
                if one.basis not in starts:
                    starts[one.basis] = columns
                    columns += len(one.y)
                j = self.panelists[one.panelist]
                series.append([j + 1, a + 1, starts[one.basis] + 1, elements + 1, len(one.y)])
                y.append(self.decorrelated[one].y)
                padding.append(self.decorrelated[one].padding + each.padding[one].variance)
                elements += len(one.y)
        return {
            "N": len(series),
            "C": columns,
            "Y": elements,
            "series": series,
            "design": np.vstack([basis.design for basis in starts]).T,
            "d": np.concatenate([basis.d for basis in starts]),
            "y": np.concatenate(y),
            "padding": np.concatenate(padding),
        }

    def _panelist_guesses(self) -> dict[str, Any]:
        projection, slope_information, log_noise, noise_information, tau_information = np.zeros(
            (5, len(self.panelists))
        )
        for each in self.attributes:
            fit = each.rough
            effects = fit.product.shrunk
            for one in each.attribute.compared:
                j, y, d = self.panelists[one.panelist], one.y / fit.unit, one.basis.d
                m = one.basis.design[:, : len(effects)] @ effects
                v = fit.noise**2 + fit.disagreement**2 * d
                c, q = np.sum(m * y / v), np.sum(m * m / v)
                projection[j] += (c - q) / (1 + _TYPICAL_SPREAD**2 * q)
                slope_information[j] += q / (1 + _TYPICAL_SPREAD**2 * q)
                squares = (y - m) ** 2 + each.padding[one].variance
                weight = 1 / (0.7 / len(y) + _TYPICAL_SPREAD**2)
                log_noise[j] += weight * 0.5 * np.log(np.mean(squares / v) + 0.01)
                noise_information[j] += weight
                tau_information[j] += np.sum((fit.disagreement**2 * d / v) ** 2)
        scale = projection / (slope_information + 0.1)
        noise = log_noise / noise_information
        return {
            "scale_guess": scale - scale.mean(),
            "scale_se": (np.median(slope_information) + 0.1) ** -0.5,
            "noise_guess": noise - noise.mean(),
            "noise_se": np.median(noise_information) ** -0.5,
            "disagreement_se": (np.median(tau_information) + 0.1) ** -0.5,
        }
