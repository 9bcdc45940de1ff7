"""Simulated preference trials."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analyses.trial_settings import TrialSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial, simulated_judgements


def simulate_preference(
    worths: dict[str, float],
    trial: Trial,
    seed: int,
    *,
    first_served: float = 0.0,
    no_preference: float = 0.05,
) -> Simulated:
    """`worths` and `first_served` are on the logit scale."""
    rng = np.random.default_rng(seed)
    products = sorted(worths)
    worth = np.array([worths[name] for name in products])
    compared = np.array(list(combinations(range(len(products)), 2)))
    j, repeat, k = np.indices((trial.panelists, trial.answers, len(compared))).reshape(3, -1)
    turn = j * trial.answers + repeat
    batch, pair = turn % trial.batches, turn // trial.batches % trial.pairs
    # Orders alternate within each batch, and within each person.
    swapped = (turn // trial.batches + batch + k) % 2
    a, b = compared[k, swapped], compared[k, 1 - swapped]

    def effect(sd: float, level: np.ndarray) -> np.ndarray:
        by_product = rng.normal(0, sd / np.sqrt(2), (level.max() + 1, len(products)))
        return by_product[level, a] - by_product[level, b]

    advantage = (
        worth[a]
        - worth[b]
        + first_served
        + effect(trial.panelist_sd, j)
        + effect(trial.batch_sd, batch)
        + effect(trial.pair_sd, (batch * trial.pairs + pair) * len(compared) + k)
    )
    names = np.array(products)
    rows = simulated_judgements(
        panelist=np.array(numbered("T", trial.panelists))[j],
        batch=batch + 1,
        pair=pair + 1,
        product_a=names[a],
        product_b=names[b],
        choice=names[np.where(rng.random(len(a)) < expit(advantage), a, b)],
    ).with_columns(choice=pl.when(pl.Series(rng.random(len(a)) >= no_preference)).then("choice"))
    truth = pl.DataFrame(
        {
            "product_a": names[compared[:, 0]],
            "product_b": names[compared[:, 1]],
            "share": expit(worth[compared[:, 0]] - worth[compared[:, 1]]),
        }
    )
    return Simulated(TrialSettings(kind="preference"), rows, {"pairs": truth})
