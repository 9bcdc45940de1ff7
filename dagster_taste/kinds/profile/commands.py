"""`taste design`, `taste power` and `taste simulate` for profiles."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import click
import polars as pl

from dagster_taste.analyses.profiling.tables import PANELIST_ATTRIBUTES
from dagster_taste.errors import UsageError
from dagster_taste.planning import options
from dagster_taste.planning.options import COUNT, NAMES, SD, size_options
from dagster_taste.planning.scored_plan import empty_sheet
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.report.page import Tables
from dagster_taste.study import Study
from . import simulator
from .power import ProfileSize, Variances, chance_of_detection, scale_use_error

_SHARE, _FAULT = click.FloatRange(0, 0.9), click.Choice(get_args(simulator.Fault))


@click.command()
@click.option("--attributes", default="1", help=NAMES)
@click.option("--per-sitting", type=COUNT, help="The most that a sitting holds.")
@click.option("--sittings", type=COUNT, help="The most per replicate.")
def design(kind: str, attributes: str, **size: Any) -> pl.DataFrame:
    return empty_sheet(attributes, **size)


@click.command()
@size_options(panelists=12, replicates=2)
@click.option("--like", metavar="STUDY", help="Take the variances from this published study.")
@click.option("--difference", type=SD, required=True, help="In score units.")
@click.option("--products", type=click.IntRange(2, 30), default=6)
@click.option("--attributes", type=COUNT, default=12)
@click.option("--noise", type=options.POSITIVE, help="An sd in score units.")
@click.option("--disagreement", type=SD, help="Likewise. [default: half the noise]")
@click.option("--product-sd", type=SD, help="Likewise. [default: the noise]")
def power(kind: str, target: float, like: Tables | None, difference: float, **given: Any) -> None:
    size = ProfileSize(*map(given.pop, ("panelists", "products", "replicates", "attributes")))
    if like:
        variances = Variances.of(like[PANELIST_ATTRIBUTES.name], like["product_means"])
    elif noise := given["noise"]:
        variances = Variances(noise, noise / 2, noise)
    else:
        raise UsageError("Give --noise (or --like STUDY).")
    variances = replace(variances, **{name: sd for name, sd in given.items() if sd is not None})
    click.echo(
        f"{size.panelists} panelists × {size.products} products × {size.replicates} replicates × "
        f"{size.attributes} attributes, with noise {variances.noise:.2g}, disagreement "
        f"{variances.disagreement:.2g} and product sd {variances.product_sd:.2g}."
    )

    def chance(alone: bool, panelists: int) -> float:
        return chance_of_detection(replace(size, panelists=panelists), variances, difference, alone)

    cases = {True: "when nothing else differs on that attribute"}
    if size.products > 2:
        cases[False] = "among varied products"
    for alone, case in cases.items():
        found = chance(alone, size.panelists)
        click.echo(f"\nChance of detecting a difference of {difference:g}, {case}: {found:.0%}")
        options.print_size_needed("panelists", partial(chance, alone), target, 3, 400)
    error = scale_use_error(size, variances)
    known = f"within ±{error:.2f} (95%)" if error < 1 else "too roughly to judge anybody"
    click.echo(f"\nA panelist's scale use will be known {known}.")


@click.command()
@size_options(panelists=12, replicates=2)
@click.option("--products", type=click.IntRange(2), default=6)
@click.option("--attributes", type=click.IntRange(1, 500), help="[default: 12]")
@click.option("--like", type=click.Path(True), help="Take this study's servings and scale.")
@click.option("--scale", type=(float, float), help="The scale's ends. [default: 0 10]")
@click.option("--product-sd", type=SD, default=1.0, help="In tenths of the scale's range.")
@click.option("--noise", type=click.FloatRange(0.01, 100), default=1.0, help="Likewise.")
@click.option("--disagreement", type=SD, default=0.5, help="Likewise.")
@click.option("--fault", type=_FAULT, multiple=True, help="Plant it in one panelist. Repeatable.")
@click.option("--drop", type=_SHARE, default=0.0, help="The share of servings left out.")
@click.option("--whole-numbers", is_flag=True, help="Round scores, and clip them to the scale.")
@click.option("--heavy-tails", is_flag=True, help="Draw errors from a t with 5 degrees of freedom.")
@click.option("--correlation", type=_SHARE, default=0.0, help="Of errors across attributes.")
@click.option("--rough", is_flag=True, help="Add off-notes that not all perceive, and own ranges.")
def simulate(kind: str, seed: int, like: Study | None, **given: Any) -> Simulated:
    scale, attributes = given["scale"], numbered("Attribute ", given["attributes"] or 12)
    if like:
        servings, scale = like.included, scale or like.settings.scale
        if not given["attributes"]:
            attributes = servings["attribute"].unique(maintain_order=True).to_list()
    else:
        size = given["panelists"], given["products"], given["replicates"]
        options.refuse_large_study(*size, len(attributes))
        servings = simulator.sized_design(*size)
    if scale and not scale[0] < scale[1]:
        raise UsageError("--scale takes the low end first.")
    breaks = simulator.Breaks(
        *(given[name] for name in ("whole_numbers", "heavy_tails", "correlation", "drop"))
    )
    variation = simulator.ROUGH_VARIATION if given["rough"] else simulator.Variation()
    if given["rough"]:
        breaks = replace(
            breaks, clipped=True, off_notes=round(simulator.OFF_NOTE_SHARE * len(attributes))
        )
    sds = {name: given[name] for name in ("noise", "disagreement")}
    return simulator.simulate_profile(
        servings,
        attributes,
        seed,
        variation=replace(variation, product=given["product_sd"], **sds),
        breaks=breaks,
        faults=given["fault"],
        scale=scale or (0, 10),
    )
