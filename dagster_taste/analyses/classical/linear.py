"""Least squares on one attribute, with each panelist's own terms absorbed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from scipy.linalg import orth
from scipy.special import fdtrc

_TINY = 1e-9


@dataclass(frozen=True)
class Squares:
    """A sum of squares with its degrees of freedom."""

    ss: float
    df: int

    def __add__(self, other: "Squares") -> "Squares":
        return Squares(self.ss + other.ss, self.df + other.df)

    def __sub__(self, other: "Squares") -> "Squares":
        ss = self.ss - other.ss
        return Squares(ss if ss > _TINY * self.ss else 0.0, self.df - other.df)

    @property
    def mean(self) -> float:
        return self.ss / self.df if self.df > 0 else np.nan

    def against(self, error: "Squares") -> tuple[float, float]:
        """F and its p value; NaN when there is nothing to test, or no error to test against."""
        f = self.mean / error.mean if error.mean > 0 else np.nan
        return f, float(fdtrc(self.df, error.df, f))


@dataclass(frozen=True, eq=False)
class Factors:
    """One attribute's scores, sorted by panelist. Factors are scores × levels indicators."""

    panelists: dict[str, slice]
    y: np.ndarray
    product: np.ndarray
    session: np.ndarray
    cell: np.ndarray
    """Product × session."""

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Factors":
        def factor(*columns: str) -> np.ndarray:
            level = rows.select(pl.struct(columns).rank("dense")).to_series().to_numpy()
            return np.eye(level.max())[level - 1]

        runs = rows["panelist"].rle().struct.unnest()
        ends = runs["len"].cum_sum()
        panelists = {
            name: slice(end - size, end)
            for (size, name), end in zip(runs.rows(), ends, strict=True)
        }
        y = rows["score"].to_numpy()
        factors = factor("product"), factor("replicate"), factor("product", "replicate")
        return cls(panelists, y - y.mean(), *factors)

    @property
    def level(self) -> np.ndarray:
        return np.ones((len(self.y), 1))

    @property
    def balanced(self) -> bool:
        counts = np.array([self.cell[rows].sum(axis=0) for rows in self.panelists.values()])
        crossed = counts.shape[1] == self.product.shape[1] * self.session.shape[1]
        return bool(crossed and np.ptp(counts) == 0)

    @cached_property
    def consensus(self) -> np.ndarray:
        """Each score's product effect, given the panelists' levels. The products average 0."""
        effects = self._fit(self.level, self.product)[0]
        return self.product @ np.where(np.abs(effects) > _TINY * self.y.std(), effects, 0)

    def residual(self, own: np.ndarray | None = None, shared: np.ndarray | None = None) -> Squares:
        """What is left by `own` columns fitted per panelist and `shared` ones fitted to all."""
        none = np.zeros((len(self.y), 0))
        return self._fit(none if own is None else own, none if shared is None else shared)[1]

    def own_residual(self, rows: slice, own: np.ndarray) -> Squares:
        basis = _basis(own[rows])
        left = self.y[rows] - basis @ (basis.T @ self.y[rows])
        return self._squares(left, basis.shape[1])

    def _fit(self, own: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, Squares]:
        left, rank = np.column_stack([self.y, shared]), 0
        for rows in self.panelists.values():
            basis = _basis(own[rows])
            left[rows] -= basis @ (basis.T @ left[rows])
            rank += basis.shape[1]
        y, x = left[:, 0], left[:, 1:]
        size, axes = np.linalg.eigh(x.T @ x)
        size, axes = size[size > _TINY], axes[:, size > _TINY]
        effects = axes @ (axes.T @ (x.T @ y) / size)
        return effects, self._squares(y - x @ effects, rank + len(size))

    def _squares(self, left: np.ndarray, rank: int) -> Squares:
        # Rounding noise must not pass for an error term.
        ss = float(left @ left)
        return Squares(ss if ss > _TINY**2 * (self.y @ self.y + 1) else 0.0, len(left) - rank)


def _basis(columns: np.ndarray) -> np.ndarray:
    # In a large study, a panelist meets few of the products.
    met = columns[:, columns.any(axis=0)]
    return _cached_basis(met.tobytes(), met.shape)


@lru_cache(maxsize=256)
def _cached_basis(columns: bytes, shape: tuple[int, int]) -> np.ndarray:
    """In most designs, all panelists share a few sets of columns."""
    return orth(np.frombuffer(columns).reshape(shape), rcond=_TINY)
