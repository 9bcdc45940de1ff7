"""Simulated in/out tests."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from dagster_taste.analyses.in_out.settings import InOutSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import simulated_judgements


def simulate_votes(
    shares: Mapping[str, float], panelists: int, seed: int, replicates: int = 1
) -> Simulated:
    """For each lot, the chance that somebody calls it out. One may be called Control."""
    rng, lots, chance = np.random.default_rng(seed), list(shares), np.array(list(shares.values()))
    who, _, lot = np.indices((panelists, replicates, len(lots))).reshape(3, -1)
    rows = simulated_judgements(
        panelist=np.array(numbered("P", panelists))[who],
        product_a=np.array(lots)[lot],
        answer=np.where(rng.random(len(lot)) < chance[lot], "out", "in"),
    )
    truth = pl.DataFrame({"product": lots, "share_out": chance})
    return Simulated(InOutSettings(kind="in-out"), rows, {"lots": truth}, {"product_a": "lot"})
