"""`taste design`, `taste power` and `taste simulate` for rankings."""

from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import logit, ndtr

from dagster_taste.analyses.ranking.model.orders import Orders
from dagster_taste.planning import options
from dagster_taste.planning.options import NAMES, SD, SHARE, size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.stats.shares import WORTH_SD
from .simulator import simulate_rankings

_PRODUCTS = click.option("--products", type=click.IntRange(2, 150), default=4)
_RANKED = click.option(
    "--per-sitting", type=click.IntRange(2), help="Products each. [default: all]"
)
_SIMULATED = 3000


@click.command()
@click.option("--attributes", default="Rank", help=f"The criteria. {NAMES}")
@click.option("--replicates", "--answers", type=click.IntRange(1, 100), default=1, help="Each.")
@_RANKED
def design(kind: str, attributes: str, **size: Any) -> pl.DataFrame:
    return empty_sheet(attributes, "Criterion ", sittings=1, **size)


@click.command()
@click.option("--panelists", type=click.IntRange(3, 100_000), default=40)
@_PRODUCTS
@_RANKED
@click.option("--share", type=SHARE, required=True, help="Who rank one product above another.")
def power(
    kind: str, target: float, panelists: int, products: int, per_sitting: int | None, share: float
) -> None:
    worth = np.zeros(products)
    worth[:2] = np.array([0.5, -0.5]) * abs(logit(share))
    named = dict(zip(numbered("", products), worth, strict=True))
    rows = simulate_rankings(named, _SIMULATED, 0, ranked=per_sitting).rows
    information, _ = Orders.of(rows).information(worth)
    contrast = np.eye(products)[0] - np.eye(products)[1]

    def chance(people: int) -> float:
        data = information * people / _SIMULATED
        posterior = np.linalg.inv(data + np.eye(products) / WORTH_SD**2)
        gain = contrast @ posterior
        beyond = gain @ data @ worth - 1.96 * np.sqrt(gain @ contrast)
        return float(ndtr(beyond / np.sqrt(gain @ data @ gain)))

    ranked = min(per_sitting or products, products)
    click.echo(f"{panelists} people rank {ranked} of {products} products each.")
    click.echo(f"\nChance of detecting a share of {share:.0%}: {chance(panelists):.0%}")
    options.print_size_needed("people", chance, target, 3, 20_000)


@click.command()
@size_options(panelists=40, replicates=1)
@_PRODUCTS
@_RANKED
@click.option("--share", type=SHARE, default=0.8, help="Who rank the first above the last.")
@click.option("--camps", type=SD, default=0.0, help="How far two camps pull each way, in logits.")
def simulate(
    kind: str, panelists: int, products: int, per_sitting: int | None, share: float, **given: Any
) -> Simulated:
    options.refuse_large_study(panelists, given["replicates"], per_sitting or products)
    worths = dict(
        zip(numbered("Product ", products), np.linspace(logit(share), 0, products), strict=True)
    )
    return simulate_rankings(worths, panelists, ranked=per_sitting, **given)
