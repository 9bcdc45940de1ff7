"""Simulated same/different trials."""

import numpy as np
import polars as pl
from scipy.special import expit, logit

from dagster_taste.analyses.same_different.settings import SameDifferentSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial, simulated_judgements


def simulate_same_different(
    groups: list[list[str]], trial: Trial, seed: int, *, false_alarm: float = 0.15, hit: float = 0.7
) -> Simulated:
    """Products in one group taste alike. Each taster has a bias of their own toward "different"."""
    rng = np.random.default_rng(seed)
    group_of = {product: g for g, group in enumerate(groups) for product in group}
    names = np.array(sorted(group_of))
    group = np.array([group_of[name] for name in names])
    served = np.indices((len(names), len(names))).reshape(2, -1).T
    count = trial.panelists * trial.answers
    rounds = [rng.permutation(served) for _ in range(-(-count // len(served)))]
    a, b = np.concatenate(rounds)[:count].T
    j = np.arange(count) // trial.answers
    bias = rng.normal(0, trial.panelist_sd, trial.panelists)
    chance = expit(logit(np.where(group[a] == group[b], false_alarm, hit)) + bias[j])
    rows = simulated_judgements(
        panelist=np.array(numbered("T", trial.panelists))[j],
        product_a=names[a],
        product_b=names[b],
        answer=np.where(rng.random(count) < chance, "different", "same"),
    )
    one, other = np.triu_indices(len(names), 1)
    truth = pl.DataFrame(
        {"product_a": names[one], "product_b": names[other], "differs": group[one] != group[other]}
    )
    return Simulated(SameDifferentSettings(kind="same-different"), rows, {"pairs": truth})
