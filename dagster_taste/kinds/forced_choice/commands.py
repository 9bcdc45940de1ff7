"""`taste design`, `taste power` and `taste simulate` for forced-choice trials."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import bdtrc

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS, Protocol
from dagster_taste.analyses.forced_choice.settings import DEFAULT_ALPHA
from dagster_taste.planning import options
from dagster_taste.planning.options import size_options
from dagster_taste.planning.simulated import Simulated
from dagster_taste.planning.trial_plan import BATCHES, PANELIST_SD, Tray, Trial, trial_plan
from dagster_taste.planning.trial_power import chance_of_detection
from dagster_taste.stats.normal import typical_logit
from .simulator import simulate_forced_choice


def _arrangements(*cups: str) -> list[str]:
    return sorted({"".join(order) for each in cups for order in permutations(each)})


# The cups on a tray. In a duo-trio the first is the reference; in an AFC, B is the stronger.
_ORDERS = {
    "triangle": _arrangements("AAB", "ABB"),
    "duo-trio": ["AAB", "BAB", "ABA", "BBA"],
    "tetrad": _arrangements("AABB"),
    "2-afc": ["AB", "BA"],
    "3-afc": _arrangements("AAB"),
}


@click.command()
@BATCHES
def design(kind: str, **size: Any) -> pl.DataFrame:
    return trial_plan(_ORDERS[kind], "Correct", tray=partial(_tray, kind), **size)


def _tray(kind: str, pair: tuple[str, str], order: str, codes: list[int]) -> Tray:
    # The cups that the panelist must pick: the odd one, the reference's twin, a group, or B.
    wanted = {"triangle": min(order, key=order.count), "duo-trio": order[0], "tetrad": order[0]}
    right = [c for c, letter in zip(codes, order, strict=True) if letter == wanted.get(kind, "B")]
    tray: Tray = {"Product A": pair[0], "Product B": pair[1]}
    for place, (letter, code) in enumerate(zip(order, codes, strict=True), 1):
        tray |= {f"Cup {place}": pair["AB".index(letter)], f"Cup {place} code": code}
    if kind == "duo-trio":
        right = right[1:]  # The first is the reference itself.
    return tray | {"Expected code": " + ".join(map(str, right))}


@click.command()
@size_options(panelists=40, replicates=1)
@click.option("--d-prime", type=click.FloatRange(0, 10), required=True, help="The true d′.")
@click.option(
    "--alpha", type=click.FloatRange(0.001, 0.2), default=DEFAULT_ALPHA, help="The test's level."
)
@PANELIST_SD
def power(
    kind: str,
    target: float,
    panelists: int,
    replicates: int,
    d_prime: float,
    alpha: float,
    panelist_sd: float,
) -> None:
    trial = Trial(panelists, replicates, panelist_sd=panelist_sd)

    def chance(size: int) -> float:
        return forced_choice_power(replace(trial, panelists=size), PROTOCOLS[kind], d_prime, alpha)

    found = chance(trial.panelists)
    click.echo(f"{trial.tasters}.\n\nChance of detecting a d′ of {d_prime:g}: {found:.0%}")
    options.print_size_needed("tasters", chance, target, 3, 20_000)


def forced_choice_power(
    trial: Trial, protocol: Protocol, d_prime: float, alpha: float = DEFAULT_ALPHA
) -> float:
    chance = min(protocol.chance(d_prime), 1 - 1e-9)
    if trial.answers == 1:
        at_least = np.arange(trial.panelists + 1)
        called = at_least[bdtrc(at_least - 1, trial.panelists, protocol.guessing) < alpha]
        return float(bdtrc(called[0] - 1, trial.panelists, chance)) if called.size else 0.0
    typical = typical_logit(chance, trial.panelist_sd)
    unbatched = Trial(trial.panelists, trial.answers, batches=1, pairs=1)
    sds = np.array([0, 0, trial.panelist_sd])
    return chance_of_detection(
        unbatched, typical, sds, null=protocol.guessing, prior_sd=1.7, alpha=alpha
    )


@click.command()
@size_options(panelists=40, replicates=2)
@click.option("--d-prime", type=click.FloatRange(0, 10), default=1.5)
@PANELIST_SD
def simulate(
    kind: str, seed: int, panelists: int, replicates: int, d_prime: float, panelist_sd: float
) -> Simulated:
    options.refuse_large_study(panelists, replicates)
    trial = Trial(panelists, replicates, panelist_sd=panelist_sd)
    return simulate_forced_choice(kind, d_prime, trial, seed)
