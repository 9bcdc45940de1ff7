"""The Bradley–Terry model of a preference trial, with effects that belong to the products."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import block_diag

from dagster_taste.analyses.choices import Choices
from dagster_taste.analyses.trial_settings import Effect
from dagster_taste.inference.sampler import Draws
from dagster_taste.stats.shares import WORTH_SD

_FIRST_SERVED_SD = 1.0
# Averaged over so many levels, effects with variance v divide a logit by about sqrt(1 + 0.346 v).
_CROWD, _FLATTENING = 10, 0.346


@cache
def contrasts(products: int) -> np.ndarray:
    """Orthonormal rows that sum to zero: one half against the other, then within each half.

    A product is in few of them, which keeps the design sparse.
    """
    if products == 1:
        return np.zeros((0, 1))
    sizes = np.array([products // 2, products - products // 2])
    halves = np.repeat([1, -1] / sizes, sizes)
    return np.vstack([halves / np.linalg.norm(halves), block_diag(*map(contrasts, sizes))])


@dataclass(frozen=True)
class Level:
    """One batch, panelist or pair: the products it met, and how they load on its effects."""

    label: str
    products: list[int]
    columns: slice

    @property
    def loadings(self) -> np.ndarray:
        # Scaled so that the effect on any one comparison has the group's sd.
        return contrasts(len(self.products)).T / np.sqrt(2)


@dataclass(frozen=True)
class PreferenceModel:
    products: list[str]
    """In an order that depends on the answers, so that names cannot affect the draws."""
    cells: pl.DataFrame
    """`one` and `other` index `products`; `successes` counts the choices of `one`."""
    levels: dict[Effect, list[Level]]
    choices: Choices

    def with_groups(self, groups: list[Effect]) -> "PreferenceModel":
        """On the same cells, so that models can be compared answer by answer."""
        levels = {group: self.levels[group] for group in groups}
        return replace(self, levels=levels, choices=self.choices.with_groups(groups))

    @property
    def has_order_effect(self) -> bool:
        return self.choices.fixed.shape[1] == len(self.products)

    def worths(self, draws: Draws) -> np.ndarray:
        """Draws × products, on the logit scale, summing to zero."""
        return draws["coefficient"][:, : len(self.products) - 1] @ contrasts(len(self.products))


def chosen_answers(judgements: pl.DataFrame) -> pl.DataFrame:
    """The answers that name a product, with pairs told apart across batches and products."""
    a, b = pl.col("product_a"), pl.col("product_b")
    portions = pl.struct(
        "batch", "pair", low=pl.min_horizontal(a, b), high=pl.max_horizontal(a, b)
    ).struct.json_encode()
    return judgements.filter(
        pl.col("choice").is_not_null(), pl.col("count") > 0, a != b
    ).with_columns(pair=pl.when(pl.col("pair").is_not_null()).then(portions))


def preference_model(answers: pl.DataFrame, groups: list[Effect]) -> PreferenceModel:
    products = _ranked_products(answers)
    a, b, choice = (
        pl.col(name).replace_strict(products, range(len(products)))
        for name in ("product_a", "product_b", "choice")
    )
    oriented = answers.with_columns(
        one=pl.min_horizontal(a, b), other=pl.max_horizontal(a, b), one_first=a < b, choice=choice
    )
    order_varies = oriented.n_unique(["one", "other", "one_first"]) > oriented.n_unique(
        ["one", "other"]
    )
    keys = [*groups, "one", "other", *(["one_first"] if order_varies else [])]
    cells = (
        oriented.sort("source_file", "source_row", maintain_order=True)
        .group_by(keys, maintain_order=True)
        .agg(
            answers=pl.col("count").sum(),
            successes=pl.col("count").filter(pl.col("choice") == pl.col("one")).sum(),
        )
    )
    one, other = cells["one"].to_numpy(), cells["other"].to_numpy()
    basis = contrasts(len(products)).T
    fixed, prior_sd = basis[one] - basis[other], [WORTH_SD] * basis.shape[1]
    if order_varies:
        fixed = np.column_stack([fixed, np.where(cells["one_first"], 1.0, -1.0)])
        prior_sd.append(_FIRST_SERVED_SD)
    built = {group: _group(cells, group) for group in groups}
    # Under a fixed prior, every further worth would push the groups' sds up, and the worths too.
    flattening = _FLATTENING * (len(products) - 2) / (len(products) - 1)
    choices = Choices(
        cells["answers"].to_numpy(),
        cells["successes"].to_numpy(),
        fixed,
        np.zeros(len(prior_sd)),
        np.array(prior_sd),
        {group: matrix for group, (_, matrix) in built.items()},
        {group: flattening for group, (levels, _) in built.items() if len(levels) >= _CROWD},
    )
    return PreferenceModel(
        products, cells, {g: levels for g, (levels, _) in built.items()}, choices
    )


def _ranked_products(answers: pl.DataFrame) -> list[str]:
    """By wins, then by the earliest win."""
    ordered = answers.sort("source_file", "source_row", maintain_order=True)
    wins = ordered.group_by("choice", maintain_order=True).agg(pl.col("count").sum())
    winners = wins.sort("count", descending=True, maintain_order=True)["choice"].to_list()
    served = ordered.select(pl.concat_list("product_a", "product_b").explode()).to_series()
    return winners + [name for name in served.unique(maintain_order=True) if name not in winners]


def _group(cells: pl.DataFrame, group: Effect) -> tuple[list[Level], sparse.csr_array]:
    levels: list[Level] = []
    rows, columns, weights, width = [], [], [], 0
    labelled = cells.with_row_index("cell").drop_nulls(group)
    by_level = labelled.group_by(group, maintain_order=True).agg("cell", "one", "other")
    for label, cell, *sides in by_level.iter_rows():
        products, (one, other) = np.unique(sides, return_inverse=True)
        level = Level(label, products.tolist(), slice(width, width + len(products) - 1))
        loadings = level.loadings[one] - level.loadings[other]
        row, column = loadings.nonzero()
        rows += np.take(cell, row).tolist()
        columns += (width + column).tolist()
        weights += loadings[row, column].tolist()
        levels.append(level)
        width = level.columns.stop
    return levels, sparse.csr_array((weights, (rows, columns)), (cells.height, width))
