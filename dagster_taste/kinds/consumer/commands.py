"""`taste design`, `taste power` and `taste simulate` for consumer tests."""

from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.analyses.liking.model.means import chance_of_detection
from dagster_taste.analyses.liking.tables import QUESTIONS
from dagster_taste.errors import UsageError
from dagster_taste.planning import options
from dagster_taste.planning.options import COUNT, NAMES, SD
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.report.page import Tables
from .simulator import simulate_consumers

_PEOPLE = click.option("--panelists", type=click.IntRange(3, 100_000), default=100)
_PRODUCTS = click.option("--products", type=click.IntRange(2, 150), default=4)
_TASTED = click.option("--per-sitting", type=COUNT, help="Products each. [default: all]")
_ONCE = click.option("--replicates", "--answers", type=click.IntRange(1, 1), default=1, hidden=True)


@click.command()
@click.option("--attributes", default="Liking", help=NAMES)
@click.option("--panelists", default="100", help=NAMES)
@click.option("--per-sitting", type=click.IntRange(2), help="Products each. [default: all]")
@_ONCE
def design(kind: str, attributes: str, **size: Any) -> pl.DataFrame:
    return empty_sheet(attributes, "Question ", sittings=1, **size).drop("Session", "Replicate")


@click.command()
@_PEOPLE
@_PRODUCTS
@_TASTED
@click.option("--like", metavar="STUDY", help="Take the noise from this published study.")
@click.option("--difference", type=SD, required=True, help="In liking.")
@click.option("--noise", type=options.POSITIVE, help="A person's sd. [default: 1.5]")
def power(
    kind: str,
    target: float,
    like: Tables | None,
    panelists: int,
    products: int,
    per_sitting: int | None,
    difference: float,
    noise: float | None,
) -> None:
    sd = noise or (_noise_of(like) if like else 1.5)
    tasted = min(per_sitting or products, products)
    # An incomplete block loses what its people's levels hide. Those vary as the noise does.
    efficiency = 1 - (products - tasted) / (tasted + 1) / (products - 1)

    def chance(people: int) -> float:
        each = people * tasted / products
        return chance_of_detection(difference, sd / np.sqrt(each * efficiency), products, each)

    click.echo(
        f"{panelists} people taste {tasted} of {products} products each, with noise {sd:.2g}."
    )
    click.echo(f"\nChance of detecting a difference of {difference:g}: {chance(panelists):.0%}")
    options.print_size_needed("people", chance, target, 10, 20_000)


def _noise_of(tables: Tables) -> float:
    overall = tables[QUESTIONS.name].filter(type="overall liking")["attribute"].to_list()
    pairs, means = (
        tables[n].filter(pl.col("attribute").is_in(overall))
        for n in ("product_differences", "product_means")
    )
    if pairs.is_empty():
        raise UsageError("--like needs a study that asks for liking.")
    people = np.median(means["n"].to_numpy())
    half = np.median((pairs["hi"] - pairs["estimate"]).to_numpy())
    return float(half / stdtrit(people - 1, 0.975) * np.sqrt(people / 2))


@click.command()
@_PEOPLE
@_PRODUCTS
@_TASTED
@_ONCE
@click.option("--difference", type=SD, default=1.0, help="In liking, of the first over the last.")
@click.option("--noise", type=click.FloatRange(0.01, 10), default=1.4, help="A person's sd.")
@click.option("--camps", type=SD, default=0.0, help="How far two camps of people pull each way.")
@click.option("--jar", type=click.IntRange(0, 100), default=2, help="Just-about-right questions.")
@click.option("--ticks", type=click.IntRange(0, 100), default=4, help="Terms to tick.")
def simulate(
    kind: str,
    seed: int,
    panelists: int,
    products: int,
    per_sitting: int | None,
    replicates: int,
    difference: float,
    jar: int,
    ticks: int,
    noise: float,
    camps: float,
) -> Simulated:
    options.refuse_large_study(panelists, per_sitting or products, 1 + jar + ticks)
    means = np.linspace(6 + difference / 2, 6 - difference / 2, products)
    liking = dict(zip(numbered("Product ", products), means, strict=True))
    return simulate_consumers(
        liking, panelists, seed, tasted=per_sitting, noise=noise, camps=camps, jar=jar, ticks=ticks
    )
