"""`taste design`, `taste power` and `taste simulate` for identification tests."""

from functools import partial
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.stats import binom

from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.planning import options
from dagster_taste.planning.options import COUNT, size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated
from dagster_taste.stats.rates import p_under
from .simulator import simulate_screening


@click.command()
def design(kind: str, **size: Any) -> pl.DataFrame:
    return empty_sheet("Answer", **size)


@click.command()
@click.option("--samples", type=COUNT, default=12, help="Per person.")
@click.option(
    "--rate", type=click.FloatRange(0, 0.69), default=0.5, help="A weak taster's true hit rate."
)
def power(kind: str, target: float, samples: int, rate: float) -> None:
    limits = Limits()

    def failed(rate: float, size: int) -> float:
        hits = range(int(np.ceil(limits.hit_rate * size - 1e-9)))
        sure = [p_under((k, size), limits.hit_rate) >= limits.flag_probability for k in hits]
        return float(binom.pmf(hits, size, rate) @ sure)

    click.echo(f"{samples} samples each, with a pass mark of {limits.hit_rate:.0%}.")
    click.echo(f"\nChance of failing someone who gets 85% right: {failed(0.85, samples):.0%}")
    click.echo(
        f"\nChance of failing someone who gets {rate:.0%} right: {failed(rate, samples):.0%}"
    )
    options.print_size_needed("samples", partial(failed, rate), target, 3, 400)


@click.command()
@size_options(panelists=12, replicates=2)
def simulate(kind: str, panelists: int, replicates: int, seed: int) -> Simulated:
    options.refuse_large_study(panelists, replicates, 8)
    return simulate_screening(panelists, replicates, seed)
