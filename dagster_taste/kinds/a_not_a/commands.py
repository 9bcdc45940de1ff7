"""`taste design` and `taste simulate` for A/not-A tests."""

from typing import Any

import click
import polars as pl

from dagster_taste.planning import options
from dagster_taste.planning.options import size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated
from .simulator import simulate_a_not_a


@click.command()
def design(kind: str, **size: Any) -> pl.DataFrame:
    return empty_sheet("Answer", **size)


@click.command()
@size_options(panelists=30, replicates=1)
@click.option("--d-prime", type=click.FloatRange(0, 10), default=1.0)
def simulate(kind: str, seed: int, panelists: int, replicates: int, d_prime: float) -> Simulated:
    options.refuse_large_study(panelists, replicates, 2)
    return simulate_a_not_a(d_prime, panelists, replicates, seed)
