"""What `taste power` predicts, beside the rate found by simulating and fitting."""

from functools import partial

import numpy as np
import polars as pl
from calibrate_trials import forced_choice, preference
from harness import options, over_seeds, published, share, show
from scipy.special import logit

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS
from dagster_taste.kinds.forced_choice.commands import forced_choice_power
from dagster_taste.kinds.preference.commands import preference_power
from dagster_taste.kinds.profile.power import ProfileSize, Variances, chance_of_detection, planted
from dagster_taste.kinds.profile.simulator import Breaks, simulate_profile, sized_design
from dagster_taste.planning.simulated import numbered
from dagster_taste.planning.trial_plan import Trial

# The simulator's defaults, as `Variances.of` would find them: its lognormal noise has a mean
# square of exp(0.1), and rounding to whole numbers adds 1/12.
VARIANCES = Variances(noise=np.sqrt(np.exp(0.1) + 1 / 12), disagreement=0.5, product_sd=1)
# A profile tests every attribute, so it needs this many times fewer fits than a trial.
FEWER = 4


def profile(size: ProfileSize, difference: float, alone: bool, seed: int) -> pl.DataFrame:
    effects, pairs = planted(size, 1, difference, alone, np.random.default_rng(seed))
    design = sized_design(size.panelists, size.products, size.replicates)
    attributes, breaks = numbered("A", size.attributes), Breaks(whole_numbers=True)
    simulated = simulate_profile(design, attributes, seed + 10**6, breaks=breaks, effects=effects.T)
    a, b = np.array(numbered("Product ", size.products))[np.sort(pairs)].T
    chosen = pl.DataFrame({"attribute": attributes, "product_a": a, "product_b": b})
    return published(simulated.study())["product_differences"].join(chosen, on=chosen.columns)


def profile_case(size: ProfileSize, difference: float, alone: bool) -> tuple[partial, partial, int]:
    predict = partial(chance_of_detection, size, VARIANCES, difference, alone)
    return predict, partial(profile, size, difference, alone), FEWER


BATCHES, REPEATS = Trial(panelists=60, answers=2, batches=6), Trial(panelists=12, answers=5)
CASES = {
    "12 × 6 × 2, a lone difference of 1": profile_case(ProfileSize(12, 6, 2, 12), 1.0, True),
    "8 × 4 × 3, 0.8 among varied products": profile_case(ProfileSize(8, 4, 3, 12), 0.8, False),
    "20 × 2 × 1, a difference of 1": profile_case(ProfileSize(20, 2, 1, 12), 1.0, True),
    "preference, 60 × 2 in 6 batches, share 0.7": (
        partial(preference_power, BATCHES, 0.7),
        partial(preference, BATCHES, logit(0.7)),
        1,
    ),
    "triangle, 12 × 5, d′ 1.5": (
        partial(forced_choice_power, REPEATS, PROTOCOLS["triangle"], 1.5),
        partial(forced_choice, "triangle", REPEATS, 1.5),
        1,
    ),
}

if __name__ == "__main__":
    chosen, rows = options(__doc__, CASES, runs=64), []
    for name in chosen.only:
        predict, simulate, fewer = CASES[name]
        pairs = pl.concat(over_seeds(simulate, chosen.seeds[: max(chosen.runs // fewer, 1)], name))
        rows.append((name, f"{predict():.1%}", share(pairs, pl.col("verdict") == "different")))
    show("Power", ["Design", "Predicted", "Found"], rows)
