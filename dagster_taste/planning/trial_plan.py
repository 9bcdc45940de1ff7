"""A trial's size, and its serving plan: every order of serving equally often."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import click
import numpy as np
import polars as pl

from dagster_taste.planning.options import refuse_large_plan
from dagster_taste.planning.serving import blinding_codes
from dagster_taste.study import counted
from dagster_taste.tables.records import JUDGEMENTS

Tray = dict[str, Any]
BATCHES = click.option("--batches", type=click.IntRange(1), default=1)
PANELIST_SD = click.option(
    "--panelist-sd", type=click.FloatRange(0, 5), default=0.5, help="In logits."
)


@dataclass(frozen=True)
class Trial:
    """A trial's size, and the sds of its effects on the logit scale.

    Each panelist gives `answers` answers; in a preference trial, on each pair of products. Only
    preference trials have batches, with `pairs` prepared pairs of portions per pair of products.
    """

    panelists: int = 40
    answers: int = 2
    batches: int = 4
    pairs: int = 4
    panelist_sd: float = 0.5
    batch_sd: float = 0.2
    pair_sd: float = 0.2

    @property
    def tasters(self) -> str:
        answers = counted(self.answers, "answer")
        return f"{self.panelists} tasters (sd {self.panelist_sd:.2g}), {answers} each"


def simulated_judgements(**columns: np.ndarray) -> pl.DataFrame:
    rows = pl.DataFrame(columns)
    return JUDGEMENTS.frame(rows.with_columns(count=1, source_row=pl.int_range(pl.len()) + 2))


def two_cups(pair: tuple[str, str], order: str, codes: list[int]) -> Tray:
    a, b = (pair["AB".index(letter)] for letter in order)
    return {"Product A": a, "Product B": b, "A code": codes[0], "B code": codes[1]}


def trial_plan(
    orders: list[str],
    answer: str,
    panelists: list[str],
    products: list[str],
    replicates: int,
    seed: int,
    batches: int = 1,
    pairs: int = 1,
    tray: Callable[[tuple[str, str], str, list[int]], Tray] = two_cups,
) -> pl.DataFrame:
    """Each panelist gets `replicates` trays per pair of products, in an order of their own.

    `orders` are the arrangements of cups, such as AAB, and `answer` is the column to fill in.
    """
    refuse_large_plan(len(panelists) * replicates * math.comb(len(products), 2))
    rng, rows = np.random.default_rng(seed), []
    # A prepared pair goes through all the orders before the next one starts,
    # as far as there are trays, so that neither it nor its batch is tied to an order.
    run = len(orders) if len(panelists) * replicates >= len(orders) * batches * pairs else 1
    for panelist, seat in zip(panelists, rng.permutation(len(panelists)), strict=True):
        trays = []
        for k, pair in enumerate(combinations(products, 2)):
            for turn in range(seat * replicates, (seat + 1) * replicates):
                shift = turn // batches if run == 1 and batches % 2 == 0 else 0
                order = orders[(turn + k + shift) % len(orders)]
                prepared = {
                    "Batch": turn // run % batches + 1,
                    "Pair": turn // run // batches % pairs + 1,
                }
                trays.append(prepared | tray(pair, order, blinding_codes(len(order), rng).tolist()))
        for number, index in enumerate(rng.permutation(len(trays)), 1):
            rows.append({"Panelist": panelist, "Tray number": number} | trays[index])
    unused = [name for name, count in (("Batch", batches), ("Pair", pairs)) if count == 1]
    return pl.DataFrame(rows).drop(unused).with_columns(pl.lit(None, pl.String).alias(answer))
