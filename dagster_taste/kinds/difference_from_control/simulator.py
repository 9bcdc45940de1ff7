"""Simulated difference-from-control studies, and the chance of each decision."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import stdtr

from dagster_taste.analyses.difference_from_control.settings import DifferenceSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.tables.records import SCORES
from . import KIND

CONTROL, ATTRIBUTE = "Control", "Difference"
# What people give the blind control, and how far they differ in that.
_PLACEBO, _LEVEL_SD = 2.5, 0.6
_TRIALS = 20_000


def simulate_lots(
    lots: Mapping[str, float],
    panelists: int,
    seed: int,
    replicates: int = 1,
    noise: float = 1.0,
    margin: float = 1.0,
) -> Simulated:
    """`lots` gives each one's true distance from the control. The scale runs from 0 to 10."""
    rng, offsets = np.random.default_rng(seed), {CONTROL: 0.0, **lots}
    rows = [
        {
            "panelist": who,
            "session": str(sitting),
            "replicate": str(sitting),
            "position": position,
            "product": str(product),
            "attribute": ATTRIBUTE,
            "score": np.clip(rng.normal(level + offsets[product], noise), 0, 10).round(1),
        }
        for who, level in zip(
            numbered("P", panelists), rng.normal(_PLACEBO, _LEVEL_SD, panelists), strict=True
        )
        for sitting in range(1, replicates + 1)
        for position, product in enumerate(rng.permutation(list(offsets)), 1)
    ]
    settings = DifferenceSettings(kind=KIND.names[0], control=CONTROL, scale=(0, 10), margin=margin)
    truth = pl.DataFrame({"product": list(lots), "difference": list(map(float, lots.values()))})
    return Simulated(settings, SCORES.frame(rows), {"lots": truth})


def decision_chances(
    difference: float, margin: float, sd: float, panelists: int, probability: float
) -> dict[str, float]:
    """By a t test, which agrees closely. `sd` is that of one taster's gap from the control."""
    rng, freedom, se = np.random.default_rng(0), panelists - 1, sd / np.sqrt(panelists)
    seen = se * np.sqrt(rng.chisquare(freedom, _TRIALS) / freedom)
    beyond = stdtr(freedom, (rng.normal(difference, se, _TRIALS) - margin) / seen)
    accept, reject = np.mean(beyond <= 1 - probability), np.mean(beyond >= probability)
    return {"accept": float(accept), "retest": float(1 - accept - reject), "reject": float(reject)}
