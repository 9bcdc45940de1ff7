"""Simulated screenings."""

import numpy as np
import polars as pl

from dagster_taste.analyses.identification.settings import IdentificationSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.tables.records import JUDGEMENTS
from . import KIND

_TASTES, _WATER = ["Sweet", "Sour", "Salty", "Bitter", "Umami", "Metallic"], "Water"


def simulate_screening(panelists: int, replicates: int, seed: int) -> Simulated:
    """Recruits name the basic tastes and water. Each knows from half to all of them."""
    rng, samples = np.random.default_rng(seed), [*_TASTES, _WATER, _WATER]
    truth = pl.DataFrame(
        {"panelist": numbered("R", panelists), "knows": rng.uniform(0.5, 1, panelists)}
    )
    rows = []
    for who, knows in truth.rows():
        for sitting in range(1, replicates + 1):
            for sample in map(str, rng.permutation(samples)):
                said = sample if rng.random() < knows else str(rng.choice(samples))
                rows.append(
                    {
                        "panelist": who,
                        "session": str(sitting),
                        "product_a": sample,
                        "answer": None if said == _WATER else said,
                        "correct": said == sample,
                        "count": 1,
                    }
                )
    settings = IdentificationSettings(kind=KIND.names[0], control=_WATER)
    ballots = {"product_a": "sample", "correct": None}
    return Simulated(settings, JUDGEMENTS.frame(rows), {"panelists": truth}, ballots)
