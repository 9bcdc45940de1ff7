"""Reducing scores to independent contrasts that are free of level and sitting effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.linalg import null_space, solve_triangular
from scipy.sparse.csgraph import connected_components

from ..settings import ProfileSettings

# Contrasts within sittings are used while they keep this share of the information on the
# worst-known product contrast.
_LEAST_EFFICIENCY = 0.25
# Candidate variances of sitting and of disagreement, as multiples of the noise variance.
_RATIOS = (0.0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 25.0)
_LEAST_REPEATED_SHARE = 0.05
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class ContrastBasis:
    """The contrasts among some servings, shared by every series scored on just those."""

    rotation: np.ndarray
    """Contrasts × servings."""
    used: np.ndarray
    """A mask of the products, then the positions, that occur. In a large study few do."""
    indicators: np.ndarray
    """Servings × those that occur."""
    d: np.ndarray
    """A contrast's variance is noise² + disagreement² × d."""
    log_whitening: float

    @cached_property
    def compact(self) -> np.ndarray:
        """Contrasts × the products and positions that occur."""
        return self.rotation @ self.indicators

    @property
    def design(self) -> np.ndarray:
        """Contrasts × all products, then all positions."""
        design = np.zeros((len(self.d), len(self.used)))
        design[:, self.used] = self.compact
        return design


@dataclass(frozen=True, eq=False)
class Series:
    """One panelist's scores on one attribute."""

    panelist: int
    basis: ContrastBasis
    servings: np.ndarray
    """Each score's index among all the study's servings."""
    sittings: np.ndarray
    scores: np.ndarray
    mended: np.ndarray
    """The same, with what was probably meant in place of any slip of the pen."""

    @cached_property
    def y(self) -> np.ndarray:
        return self.basis.rotation @ self.scores

    @cached_property
    def varies(self) -> bool:
        return bool(np.any(np.abs(self.y) > _TINY * np.abs(self.scores).max()))


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    series: list[Series]
    step: float
    """The finest step in which its scale was used."""
    ends: tuple[float, float]
    """Those of its scale or, if that is not given, the lowest and highest score on that scale."""

    @cached_property
    def compared(self) -> list[Series]:
        """The series that hold at least one comparison."""
        return [series for series in self.series if series.y.size]

    @cached_property
    def varying(self) -> list[Series]:
        return [series for series in self.series if series.varies]


@dataclass(frozen=True)
class Panel:
    """A profiling study by index; the lists map each index back to its label."""

    panelists: list[str]
    products: list[str]
    positions: list[int]
    attributes: list[Attribute]
    servings: int
    replicated: bool


def reduce_scores(scores: pl.DataFrame, settings: ProfileSettings) -> Panel:
    def labels(column: str) -> list:
        return scores[column].drop_nulls().unique().sort().to_list()

    def index(column: str) -> pl.Expr:
        return (pl.col(column).rank("dense").cast(pl.Int64) - 1).fill_null(-1)

    products, positions = labels("product"), labels("position") or [1]
    serving = ["panelist", "session", "product", "position", "replicate"]
    indexed = (
        scores.select(
            "attribute",
            "score",
            scores.get_column("mended", default=scores["score"]).alias("mended"),
            *map(index, serving),
        )
        .sort(serving)
        .with_columns(serving=pl.struct(serving).rle_id())
        .sort("attribute", "serving")
    )
    by_name = {name: rows for (name,), rows in indexed.group_by("attribute", maintain_order=True)}
    series = _best_series(by_name, len(products), len(positions))
    steps = steps_and_ends(scores, settings)
    attributes = [Attribute(name, series[name], *steps[name]) for name in by_name]
    repeated = 1 - scores.n_unique(["panelist", "product", "attribute"]) / scores.height
    servings, replicated = indexed["serving"].n_unique(), repeated >= _LEAST_REPEATED_SHARE
    return Panel(labels("panelist"), products, positions, attributes, servings, replicated)


def linked_products(series: list[Series], products: int) -> np.ndarray:
    """A mask of the largest group of products that these series compare with one another."""
    links = np.abs(_product_information(series, products)) > _TINY
    _, group = connected_components(links, directed=False)
    return group == np.bincount(group).argmax()


def steps_and_ends(scores: pl.DataFrame, settings: ProfileSettings) -> dict[str, tuple]:
    """Each attribute's step and ends. One scale has one step: a rare note may show only 0 and 5."""
    by_scale: dict[object, list[str]] = {}
    for name in scores["attribute"].unique():
        by_scale.setdefault(settings.scale_of(name), []).append(name)
    steps: dict[str, tuple] = {}
    for scale, names in by_scale.items():
        values = np.unique(scores.filter(pl.col("attribute").is_in(names))["score"].to_numpy())
        gaps = np.diff(values)
        step = gaps[gaps > _TINY * np.abs(values).max()].min(initial=np.ptp(values))
        steps |= dict.fromkeys(names, (float(step), scale or (values[0], values[-1])))
    return steps


class _Bases:
    """Builds each distinct basis once, for one variance of sittings."""

    def __init__(self, products: int, positions: int, sitting_ratio: float) -> None:
        self.products, self.positions, self.sitting_ratio = products, positions, sitting_ratio
        self._built: dict[bytes, ContrastBasis] = {}

    def of(self, servings: np.ndarray) -> ContrastBasis:
        """`servings` has a row of sitting, product and position for each score."""
        if (key := servings.tobytes()) not in self._built:
            self._built[key] = self._build(servings)
        return self._built[key]

    def _build(self, servings: np.ndarray) -> ContrastBasis:
        sitting, product, position = servings.T[:, :, None]
        sittings = (sitting == np.unique(sitting)).astype(float)
        products = (product == np.unique(product)).astype(float)
        if np.isinf(self.sitting_ratio):
            basis, log_whitening = null_space(sittings.T).T, 0.0
        else:
            basis = null_space(np.ones((1, len(servings)))).T
            load, axes = np.linalg.eigh(basis @ sittings @ sittings.T @ basis.T)
            variance = 1 + self.sitting_ratio * load
            basis, log_whitening = (axes / np.sqrt(variance)).T @ basis, np.log(variance).sum()
        d, axes = np.linalg.eigh(basis @ products @ products.T @ basis.T)
        indicators = np.hstack(
            [product == np.arange(self.products), position == np.arange(self.positions)]
        )
        rotation, used = axes.T @ basis, indicators.sum(axis=0) > 0
        # Rounding makes the d of a repeat exactly 0.
        return ContrastBasis(
            rotation,
            used,
            indicators[:, used],
            np.abs(d).round(10),
            float(log_whitening),
        )


def _series(rows: pl.DataFrame, bases: _Bases) -> list[Series]:
    panelists, starts = np.unique(rows["panelist"].to_numpy(), return_index=True)
    servings = np.split(rows.select("session", "product", "position").to_numpy(), starts[1:])
    indices, scores, mended = (
        np.split(rows[name].to_numpy(), starts[1:]) for name in ("serving", "score", "mended")
    )
    return [
        Series(int(panelist), bases.of(served), index, served[:, 0], *scored)
        for panelist, served, index, *scored in zip(
            panelists, servings, indices, scores, mended, strict=True
        )
    ]


def _best_series(
    attributes: dict[str, pl.DataFrame], products: int, positions: int
) -> dict[str, list[Series]]:
    """Each attribute's series, with the treatment of sittings that suits it."""

    def given(sitting_ratio: float, names: Iterable[str]) -> dict[str, list[Series]]:
        bases = _Bases(products, positions, sitting_ratio)
        return {name: _series(attributes[name], bases) for name in names}

    best, likelihood = given(np.inf, attributes), {}
    for name, within_panelists in given(0.0, attributes).items():
        if _efficiency(best[name], within_panelists, products) < _LEAST_EFFICIENCY:
            if any(series.y.size for series in best[name]):
                likelihood[name] = -np.inf
            best[name] = within_panelists
    # Where products must be compared across sittings, the sittings' covariance is whitened away.
    # A ratio at a time, since the bases of all ratios together can fill the memory.
    for ratio in _RATIOS:
        for name, series in given(ratio, likelihood).items():
            if (own := _restricted_likelihood(series)) > likelihood[name]:
                best[name], likelihood[name] = series, own
    return best


def normal_equations(
    series: list[Series], weights: Iterable[np.ndarray | float]
) -> tuple[np.ndarray, np.ndarray]:
    """X'WX and X'Wy, given the weight of each series or of each of its contrasts."""
    size = len(series[0].basis.used)
    information, projection = np.zeros((size, size)), np.zeros(size)
    for one, weight in zip(series, weights, strict=True):
        used, weighted = one.basis.used, one.basis.compact.T * weight
        information[np.ix_(used, used)] += weighted @ one.basis.compact
        projection[used] += weighted @ one.y
    return information, projection


def _product_information(series: list[Series], products: int) -> np.ndarray:
    if not series:
        return np.zeros((products, products))
    return normal_equations(series, [1] * len(series))[0][:products, :products]


def _efficiency(kept: list[Series], full: list[Series], products: int) -> float:
    size, axes = np.linalg.eigh(_product_information(full, products))
    whitened = axes[:, size > _TINY] / np.sqrt(size[size > _TINY])
    shares = np.linalg.eigvalsh(whitened.T @ _product_information(kept, products) @ whitened)
    return float(shares.min(initial=1.0))


def stacked(series: list[Series]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The design, d and y of several series, one below the other."""
    return (
        np.vstack([one.basis.design for one in series]),
        np.concatenate([one.basis.d for one in series]),
        np.concatenate([one.y for one in series]),
    )


def _restricted_likelihood(series: list[Series]) -> float:
    """Of a model with one noise for the whole panel, at its likeliest disagreement."""
    varying = [one for one in series if one.varies]
    if not varying:
        return 0.0
    whitening = sum(one.basis.log_whitening for one in varying)
    d, y = (
        np.concatenate(each)
        for each in zip(*((one.basis.d, one.y) for one in varying), strict=True)
    )
    # The effects that can be estimated are the same whatever the weights.
    size, axes = np.linalg.eigh(normal_equations(varying, [1] * len(varying))[0])
    unknown = axes[:, size < _TINY * size.max()]
    rank, filler = len(size) - unknown.shape[1], unknown @ unknown.T

    def given(disagreement_ratio: float) -> float:
        weights = (1 / (1 + disagreement_ratio * one.basis.d) for one in varying)
        information, projection = normal_equations(varying, weights)
        root, variance = np.linalg.cholesky(information + filler), 1 + disagreement_ratio * d
        explained = np.sum(solve_triangular(root, projection, lower=True) ** 2)
        squares = max(np.sum(y**2 / variance) - explained, 0) + _TINY * (y @ y)
        log_volume = np.log(variance).sum() / 2 + np.log(root.diagonal()).sum() + whitening / 2
        return float(-log_volume - (len(y) - rank) / 2 * np.log(squares))

    return max(map(given, _RATIOS))
