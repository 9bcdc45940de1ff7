"""`taste design`, `taste power` and `taste simulate` for difference from control."""

from functools import partial
from typing import Any

import click
import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.analyses.difference_from_control.control import usual_controls
from dagster_taste.analyses.lots.settings import LotLimits
from dagster_taste.analyses.lots.tables import CONTROL_COMPARISONS
from dagster_taste.errors import UsageError
from dagster_taste.planning import options
from dagster_taste.planning.options import NAMES, POSITIVE, SD, size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.report.page import Tables
from .simulator import ATTRIBUTE, CONTROL, decision_chances, simulate_lots


@click.command()
@click.option("--attributes", default=ATTRIBUTE, help=NAMES)
def design(kind: str, attributes: str, products: list[str], **size: Any) -> pl.DataFrame:
    """The blind control is added, unless a product has its name."""
    products = products if usual_controls(products) else [CONTROL, *products]
    return empty_sheet(attributes, products=products, **size)


@click.command()
@size_options(panelists=10, replicates=1)
@click.option("--like", metavar="STUDY", help="Take the noise and margin from this study.")
@click.option("--noise", type=POSITIVE, help="The sd of one score. [default: 1]")
@click.option("--margin", type=POSITIVE, help="In score units. [default: 1]")
@click.option("--difference", type=SD, help="Of a bad lot from the control. [default: 2 margins]")
def power(
    kind: str, target: float, like: Tables | None, panelists: int, replicates: int, **given: Any
) -> None:
    noise, margin = _like(like[CONTROL_COMPARISONS.name]) if like else (1.0, 1.0)
    noise, margin = given["noise"] or noise, given["margin"] or margin
    bad = 2 * margin if given["difference"] is None else given["difference"]
    click.echo(
        f"{panelists} tasters × {replicates} replicates, with noise {noise:.2g} and margin "
        f"{margin:g}."
    )

    def chances(difference: float, tasters: int) -> dict[str, float]:
        sd = noise * np.sqrt(2 / replicates)
        return decision_chances(difference, margin, sd, tasters, LotLimits().lot_probability)

    def chance(difference: float, decision: str, tasters: int) -> float:
        return chances(difference, tasters)[decision]

    for difference in dict.fromkeys((0.0, bad)):
        lot = f"{difference:g} from the control" if difference else "that equals the control"
        shares = ", ".join(f"{word} {p:.0%}" for word, p in chances(difference, panelists).items())
        right = "reject" if difference > margin else "accept"
        click.echo(f"\nA lot {lot} should get {right}: {shares}")
        options.print_size_needed("tasters", partial(chance, difference, right), target, 3, 400)


def _like(comparisons: pl.DataFrame) -> tuple[float, float]:
    """The noise of one score, from the widths of a study's intervals, and its margin."""
    rows = comparisons.drop_nulls("hi")
    if rows.is_empty():
        raise UsageError("--like needs a study in which some lot was compared with the control.")
    half, tasters = (rows["hi"] - rows["estimate"]).to_numpy(), rows["tasters"].to_numpy()
    noise = half / stdtrit(tasters - 1, 0.975) * np.sqrt(tasters / 2)
    return float(np.median(noise)), float(np.median(rows["margin"].to_numpy()))


@click.command()
@size_options(panelists=10, replicates=1)
@click.option(
    "--difference",
    type=SD,
    multiple=True,
    default=(0, 2),
    help="A lot's distance from the control. Repeatable.",
)
@click.option(
    "--noise", type=POSITIVE, default=1.0, help="The sd of one score, on a scale of 0 to 10."
)
@click.option("--margin", type=POSITIVE, default=1.0)
def simulate(
    kind: str,
    seed: int,
    panelists: int,
    replicates: int,
    difference: tuple[float, ...],
    noise: float,
    margin: float,
) -> Simulated:
    options.refuse_large_study(panelists, replicates, len(difference) + 1)
    lots = dict(zip(numbered("Lot ", len(difference)), difference, strict=True))
    return simulate_lots(lots, panelists, seed, replicates, noise, margin)
