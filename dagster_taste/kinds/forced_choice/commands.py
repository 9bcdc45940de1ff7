"""`taste design`, `taste power` and `taste simulate` for forced-choice trials."""

from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import bdtr, bdtrc

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS, Protocol
from dagster_taste.analyses.forced_choice.settings import DEFAULT_RISK
from dagster_taste.errors import UsageError
from dagster_taste.planning import options
from dagster_taste.planning.options import size_options
from dagster_taste.planning.simulated import Simulated
from dagster_taste.planning.trial_plan import BATCHES, PANELIST_SD, Tray, Trial, trial_plan
from dagster_taste.planning.trial_power import chance_of_detection
from dagster_taste.stats.normal import typical_logit
from .simulator import simulate_forced_choice

_RISK = click.FloatRange(0.001, 0.2)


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
    return trial_plan(_ORDERS[kind], "Chosen code", tray=partial(_tray, kind), **size)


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
@click.option("--d-prime", type=click.FloatRange(0, 10), help="The true d′. [similarity: 0]")
@click.option("--alpha", type=_RISK, default=DEFAULT_RISK, help="The risk of a false difference.")
@click.option("--similarity", is_flag=True, help="Plan to show that the products are similar.")
@click.option("--beta", type=_RISK, default=DEFAULT_RISK, help="The risk of a false similarity.")
@click.option("--margin", type=options.POSITIVE, help="A d′. [default: a fifth of people notice]")
@PANELIST_SD
def power(
    kind: str,
    target: float,
    panelists: int,
    replicates: int,
    d_prime: float | None,
    alpha: float,
    similarity: bool,
    beta: float,
    margin: float | None,
    panelist_sd: float,
) -> None:
    trial, protocol = Trial(panelists, replicates, panelist_sd=panelist_sd), PROTOCOLS[kind]
    if d_prime is None and not similarity:
        raise UsageError("Give --d-prime, or --similarity.")
    if similarity and replicates > 1:
        raise UsageError("A test of similarity is planned for one answer from each person.")
    true, limit = d_prime or 0, margin or protocol.default_margin

    def chance(size: int) -> float:
        if similarity:
            return similarity_power(size, protocol, true, limit, alpha, beta)
        return forced_choice_power(replace(trial, panelists=size), protocol, true, alpha)

    aim = f"detecting a d′ of {true:g}"
    if similarity:
        aim = f"showing that a d′ of {true:g} is under {limit:.3g}"
    click.echo(f"{trial.tasters}.\n\nChance of {aim}: {chance(panelists):.0%}")
    options.print_size_needed("tasters", chance, target, 3, 20_000)


def similarity_power(
    tasters: int, protocol: Protocol, d_prime: float, margin: float, alpha: float, beta: float
) -> float:
    right = np.arange(tasters + 1)
    differs = bdtrc(right - 1, tasters, protocol.guessing) < alpha
    similar = right[(bdtr(right, tasters, protocol.chance(margin)) < beta) & ~differs]
    return float(bdtr(similar[-1], tasters, protocol.chance(d_prime))) if similar.size else 0.0


def forced_choice_power(
    trial: Trial, protocol: Protocol, d_prime: float, alpha: float = DEFAULT_RISK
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
