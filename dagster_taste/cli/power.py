"""taste power"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import click

from dagster_taste.cli.options import chosen_lab, lab_option, stored_study
from dagster_taste.errors import UsageError
from dagster_taste.kinds import Kind

if TYPE_CHECKING:
    import polars as pl

_SD = click.FloatRange(0, 1000)
_KINDS = [kind for kind in get_args(Kind) if kind != "same-different"]

Options = dict[str, Any]


@click.command(context_settings={"show_default": True})
@click.option("--kind", type=click.Choice(_KINDS), default="profile")
@click.option("--like", metavar="STUDY", help="Take the variances from this published study.")
@click.option("--panelists", type=click.IntRange(3, 100_000), help="[default: 12; 40 in a trial]")
@click.option(
    "--replicates", "--answers", type=click.IntRange(1, 1000), help="[default: 2; 1 in a trial]"
)
@click.option("--target", type=click.FloatRange(0.5, 0.99), default=0.8, help="The chance wanted.")
@click.option("--difference", type=click.FloatRange(0, 1000), help="Profiles: in score units.")
@click.option("--products", type=click.IntRange(2, 30), default=6, help="Profiles.")
@click.option("--attributes", type=click.IntRange(1), default=12, help="Profiles.")
@click.option("--noise", type=click.FloatRange(0.001, 1000), help="Profiles: an sd in score units.")
@click.option("--disagreement", type=_SD, help="Likewise. [default: half the noise]")
@click.option("--product-sd", type=_SD, help="Likewise. [default: the noise]")
@click.option("--share", type=click.FloatRange(0.01, 0.99), help="Preference: the true share.")
@click.option("--batches", type=click.IntRange(1), default=4, help="Preference.")
@click.option("--pairs", type=click.IntRange(1), default=4, help="Preference: prepared per batch.")
@click.option("--d-prime", type=click.FloatRange(0, 10), help="Forced choice: the true d′.")
@click.option("--panelist-sd", type=_SD, help="Trials: in logits. [default: 0.5]")
@click.option("--batch-sd", type=_SD, help="Preference: likewise. [default: 0.2]")
@click.option("--pair-sd", type=_SD, help="Preference: likewise. [default: 0.2]")
@lab_option
def power(**options: Any) -> None:
    """Say what a study of a proposed size can detect, and how large it must be."""
    past = stored_study(chosen_lab(), options["like"]) if options["like"] else None
    if past and past["studies"].select("kind", "status").row(0) != (options["kind"], "published"):
        raise UsageError(f"--like needs a published {options['kind']} study; see --kind.")
    (_profile if options["kind"] == "profile" else _trial)(options, past)


def _profile(options: Options, past: "dict[str, pl.DataFrame] | None") -> None:
    from dagster_taste.planning.profile_power import (
        ProfileSize,
        Variances,
        chance_of_detection,
        scale_use_error,
    )

    difference = _needed(options, "difference")
    if past:
        variances = Variances.of(past["panelist_attributes"], past["product_means"])
    else:
        noise = _needed(options, "noise", " (or --like STUDY)")
        variances = Variances(noise, noise / 2, noise)
    variances = replace(variances, **_given(options, "noise", "disagreement", "product_sd"))
    people, replicates = options["panelists"] or 12, options["replicates"] or 2
    size = ProfileSize(people, options["products"], replicates, options["attributes"])
    click.echo(
        f"{people} panelists × {size.products} products × {replicates} replicates × "
        f"{size.attributes} attributes, with noise {variances.noise:.2g}, disagreement "
        f"{variances.disagreement:.2g} and product sd {variances.product_sd:.2g}."
    )
    cases = {True: "when nothing else differs on that attribute", False: "among varied products"}
    for alone, case in list(cases.items())[: 1 + (size.products > 2)]:

        def chance(panelists: int, alone: bool = alone) -> float:
            return chance_of_detection(
                replace(size, panelists=panelists), variances, difference, alone
            )

        click.echo(
            f"\nChance of detecting a difference of {difference:g}, {case}: {chance(people):.0%}"
        )
        _say_how_many("panelists", chance, options["target"], 3, 400)
    error = scale_use_error(size, variances)
    known = f"within ±{error:.2f} (95%)" if error < 1 else "too roughly to judge anybody"
    click.echo(f"\nA panelist's scale use will be known {known}.")


def _trial(options: Options, past: "dict[str, pl.DataFrame] | None") -> None:
    from dagster_taste.analysis.forced_choice.protocols import PROTOCOLS
    from dagster_taste.planning.trial_power import Trial, forced_choice_power, preference_power
    from dagster_taste.report.summary import counted

    kind, sds = options["kind"], {}
    if past and kind != "preference":
        raise UsageError("--like is for profiles and preference trials. Give --panelist-sd.")
    if past:
        effects = dict(past["preference_effects"].select("effect", "estimate").drop_nulls().rows())
        sds = {
            f"{name}_sd": effects[name] for name in ("panelist", "batch", "pair") if name in effects
        }
    sds |= _given(options, "panelist_sd", "batch_sd", "pair_sd")
    size = (
        options["panelists"] or 40,
        options["replicates"] or 1,
        options["batches"],
        options["pairs"],
    )
    trial = Trial(*size, **sds)
    truth = _needed(options, "share" if kind == "preference" else "d_prime")

    def chance(**changes: int) -> float:
        changed = replace(trial, **changes)
        if kind == "preference":
            return preference_power(changed, truth)
        return forced_choice_power(changed, PROTOCOLS[kind], truth)

    answers = counted(trial.answers, "answer")
    setting = f"{trial.panelists} tasters (sd {trial.panelist_sd:.2g}), {answers} each"
    if kind == "preference":
        setting += (
            f"; {trial.batches} batches (sd {trial.batch_sd:.2g}) of {trial.pairs} prepared pairs "
            f"(sd {trial.pair_sd:.2g})"
        )
    what = f"a share of {truth:.0%}" if kind == "preference" else f"a d′ of {truth:g}"
    click.echo(f"{setting}.\n\nChance of detecting {what}: {chance():.0%}")
    if kind != "preference":
        _say_how_many("tasters", lambda n: chance(panelists=n), options["target"], 3, 20_000)
        return
    for batches in sorted({trial.batches, 4, 8, 16}):

        def with_tasters(n: int, batches: int = batches) -> float:
            return chance(panelists=n, batches=batches)

        noun = f"tasters in {batches} batches of {trial.pairs} pairs"
        _say_how_many(noun, with_tasters, options["target"], 8, 4000)
    if trial.batches == 1:
        click.echo("With one batch, the answer holds for that batch, and not for the recipe.")


def _say_how_many(
    noun: str, chance: Callable[[int], float], target: float, least: int, most: int
) -> None:
    from dagster_taste.planning.search import smallest

    click.echo(f"  For {target:.0%}", nl=False)

    def with_progress(size: int) -> float:
        click.echo(".", nl=False, err=True)
        return chance(size)

    needed = smallest(with_progress, target, least, most)
    click.echo(f": about {needed} {noun}" if needed else f": not even {most} {noun} would do")


def _needed(options: Options, name: str, otherwise: str = "") -> float:
    if options[name] is None:
        raise UsageError(f"Give --{name.replace('_', '-')}{otherwise}.")
    return float(options[name])


def _given(options: Options, *names: str) -> dict[str, float]:
    return {name: options[name] for name in names if options[name] is not None}
