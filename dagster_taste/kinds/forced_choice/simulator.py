"""Simulated forced-choice trials."""

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS
from dagster_taste.analyses.forced_choice.settings import ForcedChoiceSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial, simulated_judgements
from dagster_taste.stats.normal import typical_logit


def simulate_forced_choice(kind: str, d_prime: float, trial: Trial, seed: int) -> Simulated:
    """Two products. `d_prime` is that of the panel's mean chance, whatever `panelist_sd` is."""
    rng, chance = np.random.default_rng(seed), PROTOCOLS[kind].chance(d_prime)
    typical = typical_logit(chance, trial.panelist_sd)
    own = expit(rng.normal(typical, trial.panelist_sd, trial.panelists))
    j = np.repeat(np.arange(trial.panelists), trial.answers)
    swapped = (j + np.arange(len(j)) % trial.answers) % 2
    names = np.array(["Control", "Test"])
    rows = simulated_judgements(
        panelist=np.array(numbered("T", trial.panelists))[j],
        product_a=names[swapped],
        product_b=names[1 - swapped],
        correct=rng.random(len(j)) < own[j],
    )
    truth = pl.DataFrame({"product_a": names[0], "product_b": names[1], "d_prime": d_prime})
    return Simulated(ForcedChoiceSettings(kind=kind), rows, {"pairs": truth})
