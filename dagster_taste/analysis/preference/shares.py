"""Preference shares: overall, and within each batch or panelist."""

from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analysis.intervals import pair_verdict, summarised
from dagster_taste.analysis.preference.model import PreferenceModel
from dagster_taste.errors import SettingsError
from dagster_taste.inference.sampling import Draws
from dagster_taste.settings import Effect, StudySettings

DEFAULT_MARGIN = 0.05


def share_margin(settings: StudySettings) -> float:
    """The margin may be given as a share (0.05) or in points (5)."""
    margin = settings.margin or DEFAULT_MARGIN
    share = margin / 100 if margin >= 1 else margin
    if share >= 0.5:
        raise SettingsError(
            f"study.toml: margin: {margin:g} would call every preference similar. Give the "
            "distance from an even split, as a share (0.05) or in points (5)."
        )
    return share


def named_pairs(model: PreferenceModel, among: list[int]) -> list[tuple[int, int]]:
    """Each pair once, the product whose name sorts first in front."""
    return list(combinations(sorted(among, key=model.products.__getitem__), 2))


def overall_shares(model: PreferenceModel, draws: Draws) -> np.ndarray:
    """Draws × named pairs."""
    a, b = np.array(named_pairs(model, list(range(len(model.products))))).T
    worths = model.worths(draws)
    return expit(worths[:, a] - worths[:, b])


def differences(model: PreferenceModel, draws: Draws, margin: float) -> pl.DataFrame:
    pairs = named_pairs(model, list(range(len(model.products))))
    shares = overall_shares(model, draws)
    summary = summarised(shares)
    return pl.DataFrame(
        {
            "product_a": [model.products[a] for a, _ in pairs],
            "product_b": [model.products[b] for _, b in pairs],
            **summary,
            "probability": np.mean(shares > 0.5, axis=0),
            "verdict": pair_verdict(summary["lo"] - 0.5, summary["hi"] - 0.5, margin),
        }
    ).with_columns(measure=pl.lit("preference_share"), margin=margin)


def shares_within(
    group: Effect, model: PreferenceModel, draws: Draws, answers: pl.DataFrame
) -> list[dict[str, Any]]:
    """For the products that each level met. A group outside the model has the overall shares."""
    worths = model.worths(draws)
    levels = {level.label: level for level in model.levels.get(group, [])}
    effects = model.choices.effects(draws, group) if levels else None
    rows = []
    for (label,), own in answers.drop_nulls(group).sort(group).group_by(group, maintain_order=True):
        met = [model.products.index(name) for name in {*own["product_a"], *own["product_b"]}]
        local = worths.copy()
        if effects is not None:
            level = levels[label]
            local[:, level.products] += effects[:, level.columns] @ level.loadings.T
        rows += [
            {group: label, "product_a": model.products[a], "product_b": model.products[b]}
            | summarised(expit(local[:, a] - local[:, b]))
            for a, b in named_pairs(model, met)
        ]
    return rows
