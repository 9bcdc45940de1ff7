"""Simulated A/not-A tests."""

import numpy as np
import polars as pl

from dagster_taste.analyses.forced_choice.settings import ForcedChoiceSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import simulated_judgements


def simulate_a_not_a(d_prime: float, panelists: int, replicates: int, seed: int) -> Simulated:
    """Everybody tastes both products, and has a readiness of their own to say A."""
    rng = np.random.default_rng(seed)
    who, _, other = np.indices((panelists, replicates, 2)).reshape(3, -1)
    # The two spreads together are 1, so that the panel's d′ is the given one.
    impression = rng.normal(0, 0.6, panelists)[who] + rng.normal(0, 0.8, len(who))
    says_a = impression + d_prime * (0.5 - other) > 0
    rows = simulated_judgements(
        panelist=np.array(numbered("T", panelists))[who],
        product_a=np.array(["Control", "Test"])[other],
        answer=np.where(says_a, "A", "not A"),
        correct=says_a != other,
    )
    settings = ForcedChoiceSettings(kind="a-not-a", products=("Control", "Test"))
    truth = pl.DataFrame({"product_a": "Control", "product_b": "Test", "d_prime": d_prime})
    return Simulated(settings, rows, {"pairs": truth}, {"product_a": "product", "correct": None})
