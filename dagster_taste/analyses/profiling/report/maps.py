"""Two-dimensional maps of a profiling study: the products' PCA, and Tucker-1."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_RESAMPLES = 500
_LEVEL = 0.95
_SHUFFLES = 199
_SWEEPS = 50
_TINY = 1e-9


@dataclass(frozen=True)
class ProductMap:
    """Every frame has `x` and `y`. `explained` is each component's share of the variance."""

    products: pl.DataFrame
    ellipses: pl.DataFrame
    attributes: pl.DataFrame
    explained: tuple[float, float]
    p_chance: float
    """How often shuffled products lie as far apart. A PCA parts even pure noise."""


@dataclass(frozen=True)
class Tucker:
    loadings: pl.DataFrame
    explained: tuple[float, float]


def product_map(scores: pl.DataFrame, seed: int) -> ProductMap | None:
    """Unstandardised PCA of the product means, or None where there are no two dimensions.

    The ellipses are 95% regions from resampled panels, projected on the real panel's axes.
    """
    cube, panelists, products, attributes = _cube(scores)
    seen = ~np.isnan(cube)
    cube = _without_levels(cube, seen)
    means = _centred(_mean(cube, seen, 0))
    if (components := _components(means)) is None:
        return None
    points, axes, explained = components
    size = len(panelists)
    ellipses = pl.DataFrame(
        schema={"product": pl.String, "step": pl.Int64, "x": pl.Float64, "y": pl.Float64}
    )
    if size > 2:
        weights = np.random.default_rng(seed).multinomial(size, [1 / size] * size, _RESAMPLES)
        totals, counts = np.tensordot(weights, cube, 1), np.tensordot(weights, seen, 1)
        resampled = np.where(counts > 0, totals / np.maximum(counts, 1), _mean(cube, seen, 0))
        clouds = _centred(resampled) @ axes
        # Hotelling's radius in closed form: a plain bootstrap is too sure of a small panel.
        radius = np.sqrt(size * ((1 - _LEVEL) ** (-2 / (size - 2)) - 1))
        outlines = [
            _ellipse(points[i], clouds[:, i], radius).with_columns(product=pl.lit(product))
            for i, product in enumerate(products)
            if seen[:, i].any(axis=1).sum() > 2
        ]
        ellipses = pl.concat([ellipses, *outlines], how="diagonal")
    return ProductMap(
        pl.DataFrame({"product": products, "x": points[:, 0], "y": points[:, 1]}),
        ellipses,
        _correlations(means, points).with_columns(attribute=pl.Series(attributes)).drop_nans(),
        explained,
        _p_chance(cube, seen, seed),
    )


def any_parted(ellipses: pl.DataFrame, pairs: pl.DataFrame) -> bool:
    """Whether a straight line runs between the ellipses of any of these pairs."""
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    shadows = {
        name: rows.select("x", "y").to_numpy() @ [np.cos(angles), np.sin(angles)]
        for (name,), rows in ellipses.group_by("product")
    }
    return any(
        (shadows[a].max(axis=0) < shadows[b].min(axis=0)).any()
        for a, b in pairs.rows()
        if a in shadows and b in shadows
    )


def tucker(scores: pl.DataFrame) -> Tucker | None:
    """Correlation loadings from the PCA of products × (panelist, attribute).

    A product that someone did not taste counts as their mean. Constant series have no row.
    """
    cube, panelists, products, attributes = _cube(scores)
    seen = ~np.isnan(cube)
    centred = np.where(seen, cube - _mean(cube, seen, 1)[:, None], 0)
    unfolded = centred.transpose(1, 0, 2).reshape(len(products), -1)
    if (components := _components(unfolded)) is None:
        return None
    points, _, explained = components
    loadings = _correlations(unfolded, points).with_columns(
        panelist=pl.Series([who for who in panelists for _ in attributes]),
        attribute=pl.Series(attributes * len(panelists)),
    )
    return Tucker(loadings.drop_nans(), explained)


def _p_chance(cube: np.ndarray, seen: np.ndarray, seed: int) -> float:
    """Shuffles each panelist's products, keeping their attributes together."""
    people, rng = np.arange(len(cube))[:, None], np.random.default_rng(seed)
    served = np.tile(np.arange(cube.shape[1]), (len(cube), 1))

    def spread(order: np.ndarray) -> float:
        totals, counts = cube[people, order].sum(axis=0), seen[people, order].sum(axis=0)
        return (totals**2 / np.maximum(counts, 1)).sum()

    real = spread(served) * (1 - _TINY)
    as_far = sum(spread(rng.permuted(served, axis=1)) >= real for _ in range(_SHUFFLES))
    return (as_far + 1) / (_SHUFFLES + 1)


def _cube(scores: pl.DataFrame) -> tuple[np.ndarray, list[str], list[str], list[str]]:
    """Mean scores as panelists × products × attributes, with NaN where there is none."""
    keys = ["panelist", "product", "attribute"]
    cells = scores.group_by(keys).agg(pl.col("score").mean())
    panelists, products, attributes = (cells[key].unique().sort().to_list() for key in keys)
    cube = np.full((len(panelists), len(products), len(attributes)), np.nan)
    cube[tuple(cells[key].rank("dense").to_numpy() - 1 for key in keys)] = cells["score"].to_numpy()
    return cube, panelists, products, attributes


def _mean(cube: np.ndarray, seen: np.ndarray, axis: int) -> np.ndarray:
    return np.where(seen, cube, 0).sum(axis) / np.maximum(seen.sum(axis), 1)


def _centred(means: np.ndarray) -> np.ndarray:
    return means - means.mean(axis=-2, keepdims=True)


def _without_levels(cube: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Backfitting, so that a product gains nothing from having had generous tasters."""
    levels = _mean(cube, seen, 1)[:, None]
    for _ in range(0 if seen.all() else _SWEEPS):
        levels = _mean(cube - _mean(cube - levels, seen, 0), seen, 1)[:, None]
    return np.where(seen, cube - levels, 0)


def _components(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[float, float]] | None:
    _, values, rows = np.linalg.svd(matrix, full_matrices=False)
    if len(values) < 2 or values[1] <= _TINY * max(values[0], 1):
        return None
    axes = rows[:2].T
    # The signs are arbitrary; fixing them keeps the map the same way up on every machine.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    shares = values**2 / (values**2).sum()
    return matrix @ axes, axes, (float(shares[0]), float(shares[1]))


def _correlations(centred: np.ndarray, points: np.ndarray) -> pl.DataFrame:
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(lengths > _TINY, lengths, np.nan)
    x, y = (points / np.linalg.norm(points, axis=0)).T @ unit
    return pl.DataFrame({"x": x, "y": y})


def _ellipse(centre: np.ndarray, cloud: np.ndarray, radius: float) -> pl.DataFrame:
    variances, directions = np.linalg.eigh(np.cov(cloud.T))
    angles = np.linspace(0, 2 * np.pi, 49)
    circle = np.stack([np.cos(angles), np.sin(angles)])
    x, y = centre[:, None] + radius * (directions * np.sqrt(variances.clip(0))) @ circle
    return pl.DataFrame({"step": np.arange(len(angles)), "x": x, "y": y})
