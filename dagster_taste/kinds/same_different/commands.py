"""`taste design` and `taste simulate` for same/different trials."""

import math
from typing import Any

import click
import polars as pl

from dagster_taste.analyses.same_different.model.groupings import MOST_PRODUCTS
from dagster_taste.errors import UsageError
from dagster_taste.planning import options
from dagster_taste.planning.options import COUNT, size_options
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import BATCHES, PANELIST_SD, Trial, trial_plan
from .simulator import simulate_same_different


@click.command()
@BATCHES
def design(kind: str, products: list[str], **size: Any) -> pl.DataFrame:
    if len(products) > MOST_PRODUCTS:
        raise UsageError(f"A same/different trial can hold at most {MOST_PRODUCTS} products.")
    return trial_plan(["AB", "AA", "BA", "BB"], "Answer", products=products, **size)


@click.command()
@size_options(panelists=40, replicates=2)
@click.option("--products", type=click.IntRange(2), default=2)
@click.option("--groups", type=COUNT, default=2, help="Distinct tastes.")
@PANELIST_SD
def simulate(
    kind: str,
    seed: int,
    products: int,
    groups: int,
    panelists: int,
    replicates: int,
    panelist_sd: float,
) -> Simulated:
    options.refuse_large_study(panelists, replicates, math.comb(products, 2))
    alike = [numbered("Product ", products)[g::groups] for g in range(min(groups, products))]
    return simulate_same_different(
        alike, Trial(panelists, replicates, panelist_sd=panelist_sd), seed
    )
