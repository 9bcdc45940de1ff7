"""Simulated rankings."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analyses.ranking.settings import RankingSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.tables.records import SCORES


def simulate_rankings(
    worths: Mapping[str, float],
    people: int,
    seed: int,
    *,
    ranked: int | None = None,
    replicates: int = 1,
    camps: float = 0.0,
) -> Simulated:
    """Each person ranks some products, drawn by lot. With `camps`, half lean each way."""
    rng, names, count = np.random.default_rng(seed), np.array(list(worths)), len(worths)
    worth, lean = np.array(list(worths.values())), camps * np.linspace(-1, 1, count)
    ranked = min(ranked or count, count)
    served = np.repeat(rng.random((people, count)).argsort(axis=1)[:, :ranked], replicates, axis=0)
    side = np.repeat(rng.choice([-1, 1], (people, 1)), replicates, axis=0)
    felt = worth[served] + side * lean[served] + rng.gumbel(size=served.shape)
    sitting = np.tile(np.repeat(np.arange(1, replicates + 1), ranked), people).astype(str)
    rows = pl.DataFrame(
        {
            "panelist": np.repeat(numbered("P", people), replicates * ranked),
            "session": sitting,
            "replicate": sitting,
            "product": names[served.ravel()],
            "attribute": "Preference",
            "score": (-felt).argsort(axis=1).argsort(axis=1).ravel() + 1,
        }
    )
    a, b = np.triu_indices(count, 1)
    share = np.mean([expit(worth[a] - worth[b] + s * (lean[a] - lean[b])) for s in (-1, 1)], axis=0)
    truth = {"pairs": pl.DataFrame({"product_a": names[a], "product_b": names[b], "share": share})}
    return Simulated(RankingSettings(kind="ranking"), SCORES.frame(rows), truth)
