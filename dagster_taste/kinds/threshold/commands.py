"""`taste design` and `taste simulate` for threshold tests."""

from itertools import product

import click
import numpy as np
import polars as pl

from dagster_taste.planning import options
from dagster_taste.planning.options import POSITIVE, size_options
from dagster_taste.planning.serving import blinding_codes
from dagster_taste.planning.simulated import Simulated
from .simulator import simulate_thresholds

_STEPS = click.option("--steps", type=click.IntRange(3, 100), default=8, help="Concentrations.")


@click.command()
@click.option("--lowest", type=POSITIVE, default=1.0, help="The first concentration.")
@click.option("--factor", type=click.FloatRange(1.1, 10), default=2.0, help="From step to step.")
@_STEPS
def design(
    kind: str,
    panelists: list[str],
    products: list[str],
    replicates: int,
    seed: int,
    lowest: float,
    factor: float,
    steps: int,
) -> pl.DataFrame:
    options.refuse_large_plan(len(panelists) * len(products) * replicates * steps)
    rng, rows = np.random.default_rng(seed), []
    for who, sitting, name, step in product(panelists, range(replicates), products, range(steps)):
        codes, odd = blinding_codes(3, rng).tolist(), rng.integers(3)
        dose = float(f"{lowest * factor**step:.4g}")
        tray = {"Panelist": who, "Session": sitting + 1, "Product": name, "Concentration": dose}
        for place, code in enumerate(codes):
            cup = f"Cup {place + 1}"
            tray |= {cup: f"{name} at {dose:g}" if place == odd else "Blank", f"{cup} code": code}
        rows.append(tray | {"Expected code": codes[odd]})
    return pl.DataFrame(rows).with_columns(pl.lit(None, pl.String).alias("Chosen code"))


@click.command()
@size_options(panelists=20, replicates=1)
@_STEPS
def simulate(kind: str, seed: int, panelists: int, replicates: int, steps: int) -> Simulated:
    options.refuse_large_study(panelists, replicates, steps)
    return simulate_thresholds(panelists, seed, steps, replicates)
