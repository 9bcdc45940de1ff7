"""Simulated threshold tests."""

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import simulated_judgements
from dagster_taste.settings import StudySettings


def simulate_thresholds(
    panelists: int, seed: int, steps: int = 8, replicates: int = 1, threshold: float = 10
) -> Simulated:
    """Concentrations double from 1. At their threshold, somebody notices half of the time."""
    rng, names = np.random.default_rng(seed), np.array(numbered("P", panelists))
    own = threshold * 2 ** rng.normal(0, 1, panelists)
    who, sitting, step = np.indices((panelists, replicates, steps)).reshape(3, -1)
    notices = expit(3 * (step - np.log2(own[who])))
    rows = simulated_judgements(
        panelist=names[who],
        session=sitting + 1,
        concentration=2.0**step,
        correct=rng.random(len(who)) < (1 + 2 * notices) / 3,
    )
    truth = pl.DataFrame({"panelist": names, "threshold": own})
    return Simulated(StudySettings(kind="threshold"), rows, {"panelists": truth})
