"""The raw counts beside what the fitted model predicts for them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from dagster_taste.analyses.choices import SORTED_PAIR
from dagster_taste.inference.sampler import Draws
from dagster_taste.stats.intervals import ENDS
from .bradley_terry import PreferenceModel

_REPLICATIONS = 1000
PAIR = ["product_a", "product_b"]


@dataclass(frozen=True)
class Predictive:
    """The trial's cells, turned so that a success is a choice of `product_a`, and replications."""

    cells: pl.DataFrame
    chance: np.ndarray
    replicated: np.ndarray

    @classmethod
    def of(cls, model: PreferenceModel, draws: Draws, seed: int) -> "Predictive":
        names = pl.Series(model.products)
        one, other = names.gather(model.cells["one"]), names.gather(model.cells["other"])
        cells = model.cells.with_columns(
            product_a=one,
            product_b=other,
            successes=pl.when(one < other)
            .then("successes")
            .otherwise(pl.col("answers") - pl.col("successes")),
        ).with_columns(SORTED_PAIR)
        chance = expit(model.choices.coefficients(draws, _REPLICATIONS) @ model.choices.design.T)
        replicated = np.random.default_rng(seed).binomial(model.choices.answers, chance)
        as_is = (one < other).to_numpy()
        return cls(
            cells,
            np.where(as_is, chance, 1 - chance),
            np.where(as_is, replicated, model.choices.answers - replicated),
        )

    def counts(self, judgements: pl.DataFrame, within: list[str]) -> pl.DataFrame:
        """For each pair of products, within each level of the given groups."""
        keys, count, choice = [*within, *PAIR], pl.col("count"), pl.col("choice")
        observed = (
            judgements.with_columns(SORTED_PAIR)
            .group_by(keys)
            .agg(
                chose_a=count.filter(choice == pl.col("product_a")).sum(),
                chose_b=count.filter(choice == pl.col("product_b")).sum(),
                no_preference=count.filter(choice.is_null()).sum(),
            )
            .filter(pl.col("product_a") != pl.col("product_b"))
            .sort(keys)
        )
        levels, member = self._levels(keys)
        lo, hi = np.quantile(self.replicated @ member, ENDS, axis=0, method="inverted_cdf")
        predicted = levels.with_columns(predicted_lo=lo, predicted_hi=hi)
        return observed.join(predicted, on=keys, how="left", maintain_order="left")

    def p_value(self, within: list[str]) -> float:
        """Of Pearson's χ² over those counts."""
        _, member = self._levels([*within, *PAIR])
        answers = self.cells["answers"].to_numpy()
        expected = answers * self.chance @ member
        variance = answers * self.chance * (1 - self.chance) @ member + 1e-12
        observed, replicated = (
            np.sum((successes @ member - expected) ** 2 / variance, axis=1)
            for successes in (self.cells["successes"].to_numpy(), self.replicated)
        )
        return float(np.mean(replicated >= observed))

    def _levels(self, keys: list[str]) -> tuple[pl.DataFrame, sparse.csr_array]:
        """The distinct keys, and cells × keys indicators."""
        levels = self.cells.select(keys).unique(maintain_order=True)
        level = self.cells.join(
            levels.with_row_index("level"), on=keys, nulls_equal=True, maintain_order="left"
        )["level"].to_numpy()
        return levels, sparse.csr_array((np.ones(len(level)), (np.arange(len(level)), level)))
