"""taste simulate"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError
from dagster_taste.kinds import Kind

if TYPE_CHECKING:
    from dagster_taste.simulation.simulated import Simulated

_SD = click.FloatRange(0, 100)
_SHARE = click.FloatRange(0, 0.9)


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--kind", type=click.Choice(get_args(Kind)), default="profile")
@click.option("--seed", type=click.IntRange(0), default=1)
@click.option("--panelists", type=click.IntRange(3), help="[default: 12; 40 in a trial]")
@click.option("--products", type=click.IntRange(2), help="[default: 6; 2 in a trial]")
@click.option("--replicates", "--answers", type=click.IntRange(1), default=2, help="Per person.")
@click.option("--attributes", type=click.IntRange(1, 500), help="[default: 12]")
@click.option(
    "--like",
    type=click.Path(exists=True, path_type=Path),
    help="Take the servings, attributes and scale from this study.",
)
@click.option("--scale", type=(float, float), help="The scale's ends. [default: 0 10]")
@click.option("--product-sd", type=_SD, default=1.0, help="In tenths of the scale's range.")
@click.option("--noise", type=click.FloatRange(0.01, 100), default=1.0, help="Likewise.")
@click.option("--disagreement", type=_SD, default=0.5, help="Likewise.")
@click.option(
    "--fault",
    "faults",
    type=click.Choice(["narrow", "noisy", "random", "reversed"]),
    multiple=True,
    help="Plant this fault in one panelist. May be repeated.",
)
@click.option("--drop", type=_SHARE, default=0.0, help="The share of servings left out.")
@click.option("--whole-numbers", is_flag=True, help="Round scores, and clip them to the scale.")
@click.option("--heavy-tails", is_flag=True, help="Draw errors from a t with 5 degrees of freedom.")
@click.option("--correlation", type=_SHARE, default=0.0, help="Of errors across attributes.")
@click.option(
    "--share",
    type=click.FloatRange(0.01, 0.99),
    default=0.65,
    help="Preference: of the first product over the last.",
)
@click.option("--batches", type=click.IntRange(1), default=4, help="Preference.")
@click.option("--pairs", type=click.IntRange(1), default=4, help="Preference: prepared per batch.")
@click.option("--d-prime", type=click.FloatRange(0, 10), default=1.5, help="Forced choice.")
@click.option(
    "--groups", type=click.IntRange(1), default=2, help="Same/different: distinct tastes."
)
@click.option("--panelist-sd", type=click.FloatRange(0, 5), default=0.5, help="Trials: in logits.")
def simulate(folder: Path, **options: Any) -> None:
    """Write a study with a known truth into a new FOLDER."""
    from dagster_taste.study_files import TRUTH_FILE

    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give a new folder, so that nothing is lost.")
    (_profile if options["kind"] == "profile" else _trial)(options).write(folder)
    click.echo(plain(f"Wrote the study to {folder}, and what is true of it to {TRUTH_FILE} there."))


def _profile(options: dict[str, Any]) -> "Simulated":
    from dagster_taste.ingest import read_study
    from dagster_taste.simulation.profile import Breaks, Variation, simulate_profile, sized_design
    from dagster_taste.simulation.simulated import numbered

    scale, attributes = options["scale"], numbered("Attribute ", options["attributes"] or 12)
    if options["like"]:
        study = read_study(options["like"]).study
        if study.kind != "profile" or study.blocked:
            raise UsageError("--like needs a profiling study that `taste check` can read.")
        design, scale = study.included, scale or study.settings.scale
        if not options["attributes"]:
            attributes = design["attribute"].unique(maintain_order=True).to_list()
    else:
        size = options["panelists"] or 12, options["products"] or 6, options["replicates"]
        _refuse_too_many(*size, len(attributes))
        design = sized_design(*size)
    if scale and not scale[0] < scale[1]:
        raise UsageError("--scale takes the low end first.")
    return simulate_profile(
        design,
        attributes,
        options["seed"],
        variation=Variation(options["product_sd"], options["noise"], options["disagreement"]),
        breaks=Breaks(
            options["whole_numbers"],
            options["heavy_tails"],
            options["correlation"],
            options["drop"],
        ),
        faults=options["faults"],
        scale=scale or (0, 10),
    )


def _trial(options: dict[str, Any]) -> "Simulated":
    from dagster_taste.planning.trial_power import Trial
    from dagster_taste.simulation import trials
    from dagster_taste.simulation.simulated import numbered

    if options["like"] or options["faults"]:
        raise UsageError("--like and --fault are for profiling studies.")
    kind, seed, count = options["kind"], options["seed"], options["products"] or 2
    size = options["panelists"] or 40, options["replicates"]
    _refuse_too_many(*size, math.comb(count, 2))
    trial = Trial(*size, options["batches"], options["pairs"], options["panelist_sd"])
    products = numbered("Product ", count)
    if kind == "preference":
        step = math.log(options["share"] / (1 - options["share"])) / (count - 1)
        return trials.simulate_preference(
            {p: -i * step for i, p in enumerate(products)}, trial, seed
        )
    if kind == "same-different":
        groups = [products[g :: options["groups"]] for g in range(min(options["groups"], count))]
        return trials.simulate_same_different(groups, trial, seed)
    if count != 2:
        raise UsageError("A simulated forced-choice trial has two products.")
    return trials.simulate_forced_choice(kind, options["d_prime"], trial, seed)


def _refuse_too_many(*sizes: int) -> None:
    from dagster_taste.ingest.limits import MAX_SCORES

    if math.prod(sizes) > MAX_SCORES:
        raise UsageError(f"A study can hold at most {MAX_SCORES:,} scores or answers.")
