"""`taste design`, `taste power` and `taste simulate` for preference trials."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import logit

from dagster_taste.analyses.preference.tables import PREFERENCE_EFFECTS
from dagster_taste.planning import options
from dagster_taste.planning.options import COUNT, SD, SHARE, size_options
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import BATCHES, PANELIST_SD, Trial, trial_plan
from dagster_taste.planning.trial_power import chance_of_detection
from dagster_taste.report.page import Tables
from .simulator import simulate_preference


@click.command()
@BATCHES
@click.option("--pairs", type=COUNT, default=1, help="Prepared per batch.")
def design(kind: str, **size: Any) -> pl.DataFrame:
    return trial_plan(["AB", "BA"], "Choice", **size)


@click.command()
@size_options(panelists=40, replicates=1)
@click.option("--like", metavar="STUDY", help="Take the variances from this published study.")
@click.option("--share", type=SHARE, required=True, help="The true share.")
@click.option("--batches", type=COUNT, default=4)
@click.option("--pairs", type=COUNT, default=4, help="Prepared per batch.")
@click.option("--panelist-sd", type=SD, help="In logits. [default: 0.5]")
@click.option("--batch-sd", type=SD, help="Likewise. [default: 0.2]")
@click.option("--pair-sd", type=SD, help="Likewise. [default: 0.2]")
def power(kind: str, target: float, like: Tables | None, share: float, **given: Any) -> None:
    effects = like[PREFERENCE_EFFECTS.name].select("effect", "estimate").rows() if like else []
    past = {f"{group}_sd": sd for group, sd in effects if f"{group}_sd" in given}
    given["answers"] = given.pop("replicates")
    trial = Trial(**{name: x for name, x in [*past.items(), *given.items()] if x is not None})
    click.echo(
        f"{trial.tasters}; {trial.batches} batches (sd {trial.batch_sd:.2g}) of {trial.pairs} "
        f"prepared pairs (sd {trial.pair_sd:.2g}).\n\n"
        f"Chance of detecting a share of {share:.0%}: {preference_power(trial, share):.0%}"
    )

    def chance(batches: int, panelists: int) -> float:
        return preference_power(replace(trial, panelists=panelists, batches=batches), share)

    for batches in sorted({trial.batches, 4, 8, 16}):
        noun = f"tasters in {batches} batches of {trial.pairs} pairs"
        options.print_size_needed(noun, partial(chance, batches), target, 8, 4000)
    if trial.batches == 1:
        click.echo("With one batch, the answer holds for that batch, and not for the recipe.")


def preference_power(trial: Trial, share: float) -> float:
    """The chance that the preferred of two products is called so."""
    sds = np.array([trial.batch_sd, trial.pair_sd, trial.panelist_sd])
    return chance_of_detection(trial, abs(logit(share)), sds, null=0.5, prior_sd=2.0)


@click.command()
@size_options(panelists=40, replicates=2)
@click.option("--products", type=click.IntRange(2), default=2)
@click.option("--share", type=SHARE, default=0.65, help="Of the first product over the last.")
@click.option("--batches", type=COUNT, default=4)
@click.option("--pairs", type=COUNT, default=4, help="Prepared per batch.")
@PANELIST_SD
def simulate(
    kind: str, seed: int, products: int, share: float, panelists: int, replicates: int, **size: Any
) -> Simulated:
    options.refuse_large_study(panelists, replicates, math.comb(products, 2))
    step = math.log(share / (1 - share)) / (products - 1)
    worths = {name: -i * step for i, name in enumerate(numbered("Product ", products))}
    return simulate_preference(worths, Trial(panelists, replicates, **size), seed)
