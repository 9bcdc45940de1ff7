"""Preference shares: overall, and within each batch or panelist."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analyses.choices import SORTED_PAIR
from dagster_taste.analyses.trial_settings import Effect
from dagster_taste.inference.sampler import Draws
from dagster_taste.stats.influence import share_survival
from dagster_taste.stats.intervals import p_highest, summarised
from dagster_taste.stats.shares import share_verdict
from .bradley_terry import PreferenceModel

_BINS = 50


def named_pairs(model: PreferenceModel) -> list[tuple[int, int]]:
    """Each pair once, the product whose name sorts first in front."""
    return list(combinations(sorted(range(len(model.products)), key=model.products.__getitem__), 2))


def overall_shares(model: PreferenceModel, draws: Draws) -> np.ndarray:
    """Draws × named pairs."""
    a, b = np.array(named_pairs(model)).T
    worths = model.worths(draws)
    return expit(worths[:, a] - worths[:, b])


def differences(model: PreferenceModel, draws: Draws, margin: float) -> pl.DataFrame:
    pairs = named_pairs(model)
    shares = overall_shares(model, draws)
    summary = summarised(shares)
    return pl.DataFrame(
        {
            "product_a": [model.products[a] for a, _ in pairs],
            "product_b": [model.products[b] for _, b in pairs],
            **summary,
            "probability": np.mean(shares > 0.5, axis=0),
            "verdict": share_verdict(summary["lo"], summary["hi"], margin),
        }
    ).with_columns(measure=pl.lit("preference_share"), margin=margin)


def with_influence(pairs: pl.DataFrame, answers: pl.DataFrame) -> list[dict[str, Any]]:
    """From each pair's direct comparisons."""
    count, rows = pl.col("count"), []
    tallies = (
        answers.with_columns(SORTED_PAIR)
        .group_by("product_a", "product_b", "panelist")
        .agg(
            successes=count.filter(pl.col("choice") == pl.col("product_a")).sum(),
            answers=count.sum(),
        )
    )
    for row in pairs.to_dicts():
        own = tallies.filter(product_a=row["product_a"], product_b=row["product_b"])
        interval = row["estimate"], row["lo"], row["hi"]
        judge = partial(share_verdict, margin=row["margin"])
        rows.append(row | share_survival(row["verdict"], interval, own, judge))
    return rows


def ranking(model: PreferenceModel, draws: Draws) -> pl.DataFrame:
    worths = model.worths(draws)
    best = p_highest(worths)
    columns = {"product": model.products, **summarised(worths, "worth"), "p_best": best}
    return pl.DataFrame(columns).sort("worth", descending=True)


def shares_within(
    group: Effect, model: PreferenceModel, draws: Draws, judgements: pl.DataFrame
) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """The key and draws of each level's share, for the pairs that it was served.

    A level without effects in the model has the overall shares.
    """
    worths, index = model.worths(draws), {name: p for p, name in enumerate(model.products)}
    levels = {level.label: level for level in model.levels.get(group, [])}
    effects = model.choices.effects(draws, group) if levels else worths[:, :0]
    served = judgements.select(group, *SORTED_PAIR).drop_nulls().unique().sort(pl.all())
    for (label,), own in served.group_by(group, maintain_order=True):
        local = worths.copy()
        if level := levels.get(label):
            local[:, level.products] += effects[:, level.columns] @ level.loadings.T
        for _, a, b in own.iter_rows():
            if a != b and {a, b} <= index.keys():
                key = {str(group): label, "product_a": a, "product_b": b}
                yield key, expit(local[:, index[a]] - local[:, index[b]])


def histograms(
    model: PreferenceModel, draws: Draws, judgements: pl.DataFrame
) -> Iterator[dict[str, Any]]:
    pairs = named_pairs(model)
    keys = ({"product_a": model.products[a], "product_b": model.products[b]} for a, b in pairs)
    overall = zip(keys, overall_shares(model, draws).T, strict=True)
    for key, shares in chain(overall, shares_within("batch", model, draws, judgements)):
        counts, _ = np.histogram(shares, _BINS, (0, 1))
        for i in np.flatnonzero(counts):
            yield key | {"share": (i + 0.5) / _BINS, "probability": counts[i] / len(shares)}
