"""Serving plans for studies in which people score products."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import polars as pl

from dagster_taste.errors import UsageError
from dagster_taste.planning.options import labels, refuse_large_plan
from dagster_taste.planning.serving import blinding_codes, williams

_SWAPS = 20_000
_TEMPERATURES = (6.0, 0.5)
_WEIGHTS = {"served": 2, "position": 2, "together": 2, "after": 1}


def empty_sheet(attributes: str, prefix: str = "Attribute ", **size: Any) -> pl.DataFrame:
    """The plan that `profile_plan` makes, with an empty column for each attribute.

    `attributes` is as --attributes gives it: names, or how many to number after the `prefix`.
    """
    names = labels(attributes, prefix, "--attributes", least=1)
    refuse_large_plan(len(size["panelists"]) * size["replicates"] * len(size["products"]))
    plan = profile_plan(**size)
    if taken := {name.casefold() for name in names} & {c.casefold() for c in plan.columns}:
        raise UsageError(f"An attribute cannot be called {taken.pop()}: the sheet has that column.")
    return plan.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names)


def profile_plan(
    panelists: list[str],
    products: list[str],
    replicates: int,
    seed: int,
    per_sitting: int | None = None,
    sittings: int | None = None,
) -> pl.DataFrame:
    """A replicate takes as many sittings as the products need, or `sittings` if that is fewer.

    In that case each person tastes only some products, and the same ones in every replicate.
    """
    rng, count = np.random.default_rng(seed), len(products)
    needed = -(-count // min(per_sitting or count, count))
    tasted = min(count, (sittings or needed) * (per_sitting or count))
    # Sittings of like size, so that none is left with a lone serving.
    blocks = np.array_split(np.arange(tasted), min(sittings or needed, needed))
    if tasted < 2 or len(panelists) * (tasted - 1) < count - 1:
        raise UsageError(
            f"{len(panelists)} panelists who taste {tasted} products each cannot link {count} "
            "products. Give more panelists or more sittings."
        )
    square, shuffled = williams(count), rng.permutation(count)
    places = np.arange(len(panelists) * replicates) % len(square)
    orders = shuffled[square[places]].reshape(replicates, len(panelists), count)
    if tasted < count:
        orders[1:] = orders[0]
    elif replicates > 1 and len(panelists) % len(square) == 0:
        orders = np.array([np.roll(each, r, axis=0) for r, each in enumerate(orders)])
    if len(blocks) > 1 or tasted < count or len(places) % len(square):
        orders = _balanced(orders, [block.tolist() for block in blocks], rng)

    seats = rng.permutation(len(panelists))
    plan = pl.DataFrame(
        [
            (panelist, r * len(blocks) + b + 1, r + 1, position, products[product])
            for r in range(replicates)
            for b, block in enumerate(blocks)
            for panelist, seat in zip(panelists, seats, strict=True)
            for position, product in enumerate(orders[r, seat, block], 1)
        ],
        schema=["Panelist", "Session", "Replicate", "Position", "Product"],
        orient="row",
    )
    samples = plan.select("Session", "Product").unique(maintain_order=True)
    codes = [blinding_codes(len(own), rng) for own in samples.partition_by("Session")]
    if samples.height <= 600:  # While they last, no code is used twice.
        codes = [blinding_codes(samples.height, rng)]
    coded = samples.with_columns(pl.Series("Blinding code", np.concatenate(codes)))
    return plan.join(coded, on=["Session", "Product"], maintain_order="left")


def _features(order: list[int], blocks: list[list[int]]) -> Iterator[tuple[str, Hashable]]:
    for block in blocks:
        served = [order[place] for place in block]
        yield from (("served", product) for product in served)
        yield from (("position", pair) for pair in enumerate(served))
        yield from (("after", pair) for pair in pairwise(served))
        if len(served) < len(order):
            yield from (("together", pair) for pair in combinations(sorted(served), 2))


def _balanced(orders: np.ndarray, blocks: list[list[int]], rng: np.random.Generator) -> np.ndarray:
    """The most even plan that simulated annealing finds, by the weighted squares of its counts."""
    replicates, panelists, count = orders.shape
    tasted, plan = sum(map(len, blocks)), orders.tolist()
    counts = Counter(f for each in plan for order in each for f in _features(order, blocks))
    best, cost, lowest = orders, 0, 0
    moves = rng.integers([replicates, panelists, tasted, count], size=(_SWAPS, 4)).tolist()
    allowances = np.geomspace(*_TEMPERATURES, _SWAPS) * rng.exponential(size=_SWAPS)
    for (r, j, one, other), allowance in zip(moves, allowances, strict=True):
        a, b = plan[r][j][one], plan[r][j][other]
        # Bringing in an untasted product must happen in all of the person's replicates.
        swapped = {
            each: [b if p == a else a if p == b else p for p in plan[each][j]]
            for each in (range(replicates) if other >= tasted else [r])
        }
        change = Counter(f for order in swapped.values() for f in _features(order, blocks))
        change.subtract(f for each in swapped for f in _features(plan[each][j], blocks))
        worse = sum(_WEIGHTS[f[0]] * by * (2 * counts[f] + by) for f, by in change.items() if by)
        if worse <= allowance:
            counts.update(change)
            cost += worse
            for each, order in swapped.items():
                plan[each][j] = order
            if cost < lowest:
                best, lowest = np.array(plan), cost
    return best
