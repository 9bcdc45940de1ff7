"""One criterion's rankings, as the choices that Plackett–Luce makes of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from ..tables import RANKING


@dataclass(frozen=True)
class Orders:
    attribute: str
    products: list[str]
    panelists: list[str]
    ranks: np.ndarray
    """Rankings × products, with NaN where a product is not ranked."""
    who: np.ndarray
    """Each ranking's panelist."""
    sets: sparse.csr_array
    """Choices × products: what was left to choose from."""
    winners: np.ndarray
    choosers: np.ndarray

    @classmethod
    def of(cls, rows: pl.DataFrame, rest_last: bool = False) -> Self:
        """Tied products leave the set together, a share at each choice, as in Efron's method.

        Those that share the last place were left unranked rather than tied, if `rest_last` says so
        or if nearly everybody stops after the same number of favourites.
        """
        index = rows.select(
            "panelist",
            ranking=pl.struct(RANKING).rank("dense").cast(int) - 1,
            who=pl.col("panelist").rank("dense").cast(int) - 1,
            product=pl.col("product").rank("dense").cast(int) - 1,
            rank=pl.col("score").rank().over(RANKING),
        ).sort("ranking", "rank", "product")
        ranking, who, product, rank = (
            index[name].to_numpy() for name in ("ranking", "who", "product", "rank")
        )
        ranks = np.full((ranking.max() + 1, product.max() + 1), np.nan)
        ranks[ranking, product] = rank
        owner = np.zeros(len(ranks), dtype=int)
        owner[ranking] = who
        left = (
            index.select(
                1
                - pl.int_range(pl.len()).over("ranking", "rank") / pl.len().over("ranking", "rank")
            )
            .to_series()
            .to_numpy()
        )
        last = np.nanmax(ranks, axis=1)
        ahead = np.sum(ranks < last[:, None], axis=1)
        rest_last |= np.bincount(ahead[ahead > 0], minlength=1).max() >= 0.95 * np.sum(ahead > 0)
        tied = np.sum(ranks[ranking] == rank[:, None], axis=1) > 1
        unranked = (ahead > 0) & rest_last
        chosen = (rank < last[ranking]) | (tied & ~unranked[ranking])
        others, own = ranks[ranking[chosen]], rank[chosen, None]
        sets = sparse.csr_array((others > own) + (others == own) * left[chosen, None])
        products, panelists = (
            rows[role].unique().sort().to_list() for role in ("product", "panelist")
        )
        return cls(
            rows["attribute"][0],
            products,
            panelists,
            ranks,
            owner,
            sets,
            product[chosen],
            who[chosen],
        )

    def information(self, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood's curvature, and its gradient for each person."""
        chances = self.sets.toarray() * np.exp(worth)
        chances /= chances.sum(axis=1, keepdims=True)
        gradients = np.zeros((len(self.panelists), len(worth)))
        np.add.at(gradients, self.choosers, -chances)
        np.add.at(gradients, (self.choosers, self.winners), 1)
        return np.diag(chances.sum(axis=0)) - chances.T @ chances, gradients

    @property
    def by_person(self) -> np.ndarray:
        """People × products: their mean rank, less the middle rank."""
        centred = self.ranks - np.nanmean(self.ranks, axis=1, keepdims=True)
        sums, counts = np.zeros((2, len(self.panelists), len(self.products)))
        np.add.at(sums, self.who, np.nan_to_num(centred))
        np.add.at(counts, self.who, ~np.isnan(centred))
        return sums / np.where(counts > 0, counts, np.nan)

    def head_to_head(self) -> tuple[np.ndarray, np.ndarray]:
        """Products × products: who put one above the other, a tie as half, and who ranked both."""
        above, own = np.zeros((len(self.products),) * 2), self.by_person
        for person in own:
            ranked = np.flatnonzero(~np.isnan(person))
            above[np.ix_(ranked, ranked)] += (
                1 + np.sign(person[ranked] - person[ranked, None])
            ) / 2
        return above, above + above.T
