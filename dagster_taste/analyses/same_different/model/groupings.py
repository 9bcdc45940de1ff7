"""The hypotheses of a same/different trial: every way to group the products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

MOST_PRODUCTS = 8


@dataclass(frozen=True)
class Groupings:
    products: list[str]
    """In sorted order."""

    @cached_property
    def groups(self) -> np.ndarray:
        """Hypotheses × products: each product's group. The first hypothesis is "all alike"."""
        partial: list[list[int]] = [[0]]
        for _ in self.products[1:]:
            partial = [[*groups, g] for groups in partial for g in range(max(groups) + 2)]
        return np.array(partial)

    @cached_property
    def differs(self) -> np.ndarray:
        """Hypotheses × ordered pairs of products, flattened."""
        return (self.groups[:, :, None] != self.groups[:, None, :]).reshape(len(self.groups), -1)

    def label(self, hypothesis: int) -> str:
        groups, products = self.groups[hypothesis], np.array(self.products)
        return " | ".join(" = ".join(products[groups == g]) for g in range(groups.max() + 1))

    def tallies(self, answers: pl.DataFrame) -> np.ndarray:
        """Hypotheses × (alike, unlike pairs) × (same, different said)."""
        a, b = (
            np.searchsorted(self.products, answers[f"product_{side}"].to_list()) for side in "ab"
        )
        said = np.zeros((len(self.products) ** 2, 2))
        different = (answers["answer"] == "different").to_numpy().astype(int)
        np.add.at(said, (a * len(self.products) + b, different), answers["count"].to_numpy())
        unlike = self.differs @ said
        return np.stack([said.sum(axis=0) - unlike, unlike], axis=1).astype(int)
