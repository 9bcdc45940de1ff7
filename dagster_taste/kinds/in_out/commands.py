"""`taste design` and `taste simulate` for in/out tests."""

from typing import Any

import click
import numpy as np
import polars as pl

from dagster_taste.planning import options
from dagster_taste.planning.options import size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated, numbered
from .simulator import simulate_votes


@click.command()
def design(kind: str, **size: Any) -> pl.DataFrame:
    return empty_sheet("Answer", **size)


@click.command()
@size_options(panelists=10, replicates=1)
@click.option("--products", type=click.IntRange(1, 5000), default=3, help="Lots, from good to bad.")
def simulate(kind: str, seed: int, panelists: int, replicates: int, products: int) -> Simulated:
    options.refuse_large_study(panelists, replicates, products)
    lots = dict(zip(numbered("Lot ", products), np.linspace(0.1, 0.9, products), strict=True))
    return simulate_votes({"Control": 0.1, **lots}, panelists, seed, replicates)
