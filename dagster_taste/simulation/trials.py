"""Simulated product trials."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import expit, logit

from dagster_taste.analysis.forced_choice.protocols import PROTOCOLS, typical_logit
from dagster_taste.planning.trial_power import Trial
from dagster_taste.settings import Kind, StudySettings
from dagster_taste.simulation.simulated import Simulated, numbered
from dagster_taste.tables.records import JUDGEMENTS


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
    rows = pl.DataFrame(
        {
            "panelist": np.array(numbered("T", trial.panelists))[j],
            "batch": batch + 1,
            "pair": pair + 1,
            "product_a": names[a],
            "product_b": names[b],
            "choice": names[np.where(rng.random(len(a)) < expit(advantage), a, b)],
        }
    ).with_columns(choice=pl.when(pl.Series(rng.random(len(a)) >= no_preference)).then("choice"))
    truth = pl.DataFrame(
        {
            "product_a": names[compared[:, 0]],
            "product_b": names[compared[:, 1]],
            "share": expit(worth[compared[:, 0]] - worth[compared[:, 1]]),
        }
    )
    return Simulated(StudySettings(kind="preference"), _judgements(rows), {"pairs": truth})


def simulate_forced_choice(kind: Kind, d_prime: float, trial: Trial, seed: int) -> Simulated:
    """Two products. `d_prime` is that of the panel's mean chance, whatever `panelist_sd` is."""
    rng, chance = np.random.default_rng(seed), PROTOCOLS[kind].chance(d_prime)
    typical = typical_logit(chance, trial.panelist_sd)
    own = expit(rng.normal(typical, trial.panelist_sd, trial.panelists))
    j = np.repeat(np.arange(trial.panelists), trial.answers)
    swapped = (j + np.arange(len(j)) % trial.answers) % 2
    names = np.array(["Control", "Test"])
    rows = pl.DataFrame(
        {
            "panelist": np.array(numbered("T", trial.panelists))[j],
            "product_a": names[swapped],
            "product_b": names[1 - swapped],
            "correct": rng.random(len(j)) < own[j],
        }
    )
    truth = pl.DataFrame({"product_a": names[0], "product_b": names[1], "d_prime": d_prime})
    return Simulated(StudySettings(kind=kind), _judgements(rows), {"pairs": truth})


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
    rows = pl.DataFrame(
        {
            "panelist": np.array(numbered("T", trial.panelists))[j],
            "product_a": names[a],
            "product_b": names[b],
            "answer": np.where(rng.random(count) < chance, "different", "same"),
        }
    )
    one, other = np.triu_indices(len(names), 1)
    truth = pl.DataFrame(
        {"product_a": names[one], "product_b": names[other], "differs": group[one] != group[other]}
    )
    return Simulated(StudySettings(kind="same-different"), _judgements(rows), {"pairs": truth})


def _judgements(rows: pl.DataFrame) -> pl.DataFrame:
    return JUDGEMENTS.frame(rows.with_columns(count=1, source_row=pl.int_range(pl.len()) + 2))
