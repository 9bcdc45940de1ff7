"""Serving plans for product trials: every order of serving equally often."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

import numpy as np
import polars as pl

from dagster_taste.kinds import Kind
from dagster_taste.planning.codes import blinding_codes


def _arrangements(*cups: str) -> list[str]:
    return sorted({"".join(order) for each in cups for order in permutations(each)})


# The cups on a tray. In a duo-trio the first is the reference; in an AFC, B is the stronger.
_TRAYS = {
    "preference": ["AB", "BA"],
    "same-different": ["AB", "AA", "BA", "BB"],
    "triangle": _arrangements("AAB", "ABB"),
    "duo-trio": ["AAB", "BAB", "ABA", "BBA"],
    "tetrad": _arrangements("AABB"),
    "2-afc": ["AB", "BA"],
    "3-afc": _arrangements("AAB"),
}
_ANSWER_COLUMNS = {"preference": "Choice", "same-different": "Answer"}


def trial_plan(
    kind: Kind,
    panelists: list[str],
    products: list[str],
    answers: int,
    seed: int,
    batches: int = 1,
    pairs: int = 1,
) -> pl.DataFrame:
    """Each panelist gets `answers` trays per pair of products, in an order of their own."""
    rng = np.random.default_rng(seed)
    rows: list[dict[str, Any]] = []
    for panelist, trays in zip(
        panelists, _trays(kind, len(panelists), products, answers, batches, pairs, rng), strict=True
    ):
        for number, index in enumerate(rng.permutation(len(trays)), 1):
            rows.append({"Panelist": panelist, "Tray number": number} | trays[index])
    plan = pl.DataFrame(rows).drop(
        name for name, count in (("Batch", batches), ("Pair", pairs)) if count == 1
    )
    return plan.with_columns(pl.lit(None, pl.String).alias(_ANSWER_COLUMNS.get(kind, "Correct")))


def _trays(
    kind: Kind,
    panelists: int,
    products: list[str],
    answers: int,
    batches: int,
    pairs: int,
    rng: np.random.Generator,
) -> Iterator[list[dict[str, Any]]]:
    orders = _TRAYS[kind]
    # A prepared pair goes through all the orders before the next one starts,
    # as far as there are trays, so that neither it nor its batch is tied to an order.
    run = len(orders) if panelists * answers >= len(orders) * batches * pairs else 1
    for seat in rng.permutation(panelists):
        trays = []
        for k, pair in enumerate(combinations(products, 2)):
            for turn in range(seat * answers, (seat + 1) * answers):
                preparation = turn // run
                order = orders[
                    (turn + k + (turn // batches if run == 1 and batches % 2 == 0 else 0))
                    % len(orders)
                ]
                prepared = {
                    "Batch": preparation % batches + 1,
                    "Pair": preparation // batches % pairs + 1,
                }
                trays.append(prepared | _tray(kind, pair, order, rng))
        yield trays


def _tray(
    kind: Kind, pair: tuple[str, str], order: str, rng: np.random.Generator
) -> dict[str, Any]:
    cups = [pair["AB".index(letter)] for letter in order]
    codes = blinding_codes(len(cups), rng).tolist()
    if kind in _ANSWER_COLUMNS:
        return {"Product A": cups[0], "Product B": cups[1], "A code": codes[0], "B code": codes[1]}
    # The cups that the panelist must pick: the odd one, the reference's twin, a group, or B.
    wanted = {"triangle": min(order, key=order.count), "duo-trio": order[0], "tetrad": order[0]}
    right = [c for c, letter in zip(codes, order, strict=True) if letter == wanted.get(kind, "B")]
    tray: dict[str, Any] = {"Product A": pair[0], "Product B": pair[1]}
    for place, (cup, code) in enumerate(zip(cups, codes, strict=True), 1):
        tray |= {f"Cup {place}": cup, f"Cup {place} code": code}
    return tray | {"Expected code": " + ".join(map(str, right[kind == "duo-trio" :]))}
