"""From posterior draws to published estimates and verdicts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase

import numpy as np
import polars as pl

ENDS = (0.025, 0.975)


def summarised(draws: np.ndarray, name: str = "estimate") -> dict[str, np.ndarray]:
    """The mean and central 95% interval over the first axis, under their column names."""
    prefix = "" if name == "estimate" else f"{name}_"
    # NumPy sorts rows several times faster than it finds quantiles of columns.
    ordered = np.array(np.moveaxis(draws, 0, -1), dtype=float, order="C")
    ordered.sort()
    lo, hi = (_between(ordered, end * (len(draws) - 1)) for end in ENDS)
    return {name: draws.mean(axis=0), f"{prefix}lo": lo, f"{prefix}hi": hi}


def _between(ordered: np.ndarray, place: float) -> np.ndarray:
    """Interpolates along the last axis. A NaN, which sorts last, spoils its whole row."""
    below, above = ordered[..., math.floor(place)], ordered[..., math.ceil(place)]
    return np.where(np.isnan(ordered[..., -1]), np.nan, below + place % 1 * (above - below))[()]


def pair_differences(draws: np.ndarray) -> dict[str, np.ndarray]:
    """`summarised` and `probability` for each pair of columns, in `triu_indices` order."""
    by_product, parts = np.ascontiguousarray(draws.T), []
    # A product at a time, since all pairs' draws together can fill the memory.
    for a in range(len(by_product) - 1):
        gaps = (by_product[a] - by_product[a + 1 :]).T
        higher = np.where(np.isnan(gaps[0]), np.nan, np.mean(gaps > 0, axis=0))
        parts.append(summarised(gaps) | {"probability": higher})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def draws_frame(labels: Mapping[str, object], **quantities: np.ndarray) -> pl.DataFrame:
    """Arrays of draws × items as one row per draw and item. `labels` name the items."""
    draws = pl.DataFrame({"draw": range(len(next(iter(quantities.values()))))})
    rows = draws.join(pl.DataFrame(labels), how="cross", maintain_order="left_right")
    return rows.hstack([pl.Series(n, x.ravel(), nan_to_null=True) for n, x in quantities.items()])


def p_highest(draws: np.ndarray) -> np.ndarray:
    """For each column of draws × items."""
    return np.bincount(draws.argmax(axis=1), minlength=draws.shape[1]) / len(draws)


def pair_verdict(lo: np.ndarray, hi: np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """For intervals of a difference, where 0 is none. An unknown interval is inconclusive."""
    different = (lo > 0) | (hi < 0)
    similar = (lo > -margin) & (hi < margin)
    return np.select([different, similar], ["different", "similar"], "inconclusive")


USUAL_FACTOR = 1.6


def typical(draws: np.ndarray) -> np.ndarray:
    """In each draw, the median of the panelists within a factor of 1.6 of the panel's median.

    Poor panelists would otherwise shift the standard, and so excuse one another.
    """
    own = draws.mean(axis=0)
    middle = np.nanquantile(own, 0.5, method="nearest")
    usual = (own == middle) | ((own > middle / USUAL_FACTOR) & (own < middle * USUAL_FACTOR))
    return np.median(draws[:, usual], axis=1)


def letters(ranked: Sequence[int], different: Iterable[tuple[int, int]]) -> dict[int, str]:
    """For products ranked from the highest down. After z come a2, b2 and so on."""
    rank = {product: place for place, product in enumerate(ranked)}
    alike = np.ones((len(ranked), len(ranked)), dtype=bool)
    for a, b in different:
        if a in rank and b in rank:
            alike[rank[a], rank[b]] = alike[rank[b], rank[a]] = False
    # Each pair that still lacks a letter starts a group, which takes in whoever fits.
    lacking, groups = alike.copy(), []
    for first in range(len(ranked)):
        while lacking[first].any():
            group = np.arange(len(ranked)) == first
            while (fitting := alike[group].all(axis=0) & ~group).any():
                wanted = fitting & lacking[first]
                group[np.argmax(wanted if wanted.any() else fitting)] = True
            lacking[np.ix_(group, group)] = False
            groups.append(np.flatnonzero(group).tolist())
    ordered = [{ranked[place] for place in group} for group in sorted(groups)]
    names = [
        ascii_lowercase[i % 26] + (str(i // 26 + 1) if i >= 26 else "") for i in range(len(ordered))
    ]
    return {
        product: "".join(n for n, group in zip(names, ordered, strict=True) if product in group)
        for product in ranked
    }


def letters_of(values: np.ndarray, verdicts: np.ndarray) -> list[str | None]:
    """For products with these values, from the verdicts on their pairs in `triu_indices` order."""
    ranked = [int(p) for p in np.argsort(-values, kind="stable") if not np.isnan(values[p])]
    a, b = (side[verdicts == "different"].tolist() for side in np.triu_indices(len(values), 1))
    found = letters(ranked, zip(a, b, strict=True))
    return [found.get(p) for p in range(len(values))]
