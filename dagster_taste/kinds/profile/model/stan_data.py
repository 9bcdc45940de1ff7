"""The data block of profiling.stan, and the map between its indices and the panel's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .consensus import Consensus, consensus
from .contrasts import Panel, Series, linked_products
from .effects import Shapes, product_shapes, shape_prior
from .series import Room, RoughPanel, room_on_the_scale, rough_panel, series_sums

P_REVERSED = 0.03
# The ways in which a series can behave. stan/functions/series.stan explains the columns.
BEHAVIOURS = {
    "usual": (1, 0, 0, 1, 0, 1),
    "own pattern": (1, 0, 0, 1, 1.5, 0),
    "noisy": (1, 0, 6, 1.8, 0, 0),
    "quiet": (1, 0, 1.5, 0.4, 0, 1),
    "reversed": (-1, 0.15, 0, 1, 0, 1),
    "misses": (0, 0.1, 10, 0.95, 0, 0),
    "misses quietly": (0, 0.1, 2, 0.2, 0, 0),
}


@dataclass(frozen=True)
class Problem:
    """The part of a panel that goes to Stan: the attributes on which scores vary."""

    panel: Panel
    attributes: list[Consensus]
    rooms: dict[Series, Room]
    rough: RoughPanel

    @classmethod
    def of(cls, panel: Panel) -> "Problem | None":
        products, equal = len(panel.products), np.ones(len(panel.panelists))
        # One person's word is not a panel's.
        usable = [
            a
            for a in panel.attributes
            if len(a.varying) >= 2 and linked_products(a.compared, products).sum() >= 2
        ]
        if not usable:
            return None
        rooms = room_on_the_scale(usable)
        first = rough_panel(
            panel, [consensus(a, products, panel.replicated, equal) for a in usable], rooms
        )
        fits = [
            consensus(a, products, panel.replicated, first.weights, first.stretch) for a in usable
        ]
        return cls(panel, fits, rooms, rough_panel(panel, fits, rooms))

    @cached_property
    def panelists(self) -> dict[int, int]:
        """From the panel's index to Stan's, counted from 0."""
        present = {one.panelist for fit in self.attributes for one in fit.attribute.varying}
        return {panelist: j for j, panelist in enumerate(sorted(present))}

    @cached_property
    def product_shapes(self) -> list[Shapes]:
        return product_shapes([fit.product for fit in self.attributes])

    @cached_property
    def order_shapes(self) -> list[Shapes]:
        independent = np.eye(len(self.panel.positions))[None]
        return [Shapes.of(fit.order, independent) for fit in self.attributes]

    @cached_property
    def sums(self) -> list[np.ndarray]:
        """For each attribute, a column for each series that varies."""
        return [
            np.array(
                [
                    series_sums(fit, one, self.rooms[one], self.rough.shared[one])
                    for one in fit.attribute.varying
                ]
            ).T
            for fit in self.attributes
        ]

    @property
    def behaviours(self) -> np.ndarray:
        table = np.array(list(BEHAVIOURS.values()))
        table[:, 4] *= self.panel.replicated
        return table

    def stan_data(self) -> dict[str, Any]:
        fits, rough, present = self.attributes, self.rough, list(self.panelists)
        owner = [
            (self.panelists[one.panelist] + 1, a)
            for a, fit in enumerate(fits, 1)
            for one in fit.attribute.varying
        ]
        guess = np.column_stack([rough.scale_use, rough.log_noise])[present]
        information = (
            rough.scale_information,
            rough.noise_information,
            rough.disagreement_information,
        )
        se = (np.median(np.array(information)[:, present], axis=1) + 0.1) ** -0.5
        return {
            "J": len(present),
            "A": len(fits),
            "P": len(self.panel.products),
            "R": len(self.panel.positions),
            "N": len(owner),
            "S": len(self.product_shapes[0].estimate),
            "product_means": _columns(x.estimate for x in self.product_shapes),
            "product_variance": _columns(x.variance for x in self.product_shapes),
            "product_sd": _columns(x.sd for x in self.product_shapes),
            "shape_prior": shape_prior(len(self.panel.products)),
            "error_freedom": [fit.freedom for fit in fits],
            "order_means": _columns(x.estimate for x in self.order_shapes),
            "order_variance": _columns(x.variance for x in self.order_shapes),
            "owner": np.array(owner),
            "sums": np.hstack(self.sums),
            "behaviours": self.behaviours,
            "replicated": int(self.panel.replicated),
            "p_reversed": [P_REVERSED * (not fit.split) for fit in fits],
            "luck_sd": np.maximum(rough.luck, 0.005),
            "blur": 0.25 / (1 + np.median(rough.scale_information[present]) / 4),
            "fused": 1,
            "panelist_guess": guess - guess.mean(axis=0) + [1, 0],
            "panelist_se": se,
            # Where the scores say little of a person, their posterior has the prior's tails.
            # A large panel shows how narrow its middle is, which sets those tails further out.
            "stretch": np.minimum(
                0.4 * max(len(present) / 120, 1) / (1 + (0.2 / se[:2]) ** 2) ** 1.5, 0.5
            ),
            "log_noise_guess": np.log([0.85 * fit.noise for fit in fits]),
            "log_disagreement_guess": np.log(
                [fit.disagreement / fit.noise or 0.4 for fit in fits]
            ).mean(),
        }


def _columns(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return np.column_stack([array.ravel() for array in arrays])
