"""Each factor's effects and interactions, as contrasts of the products' effects."""

import json
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from dagster_taste.settings import ScoredSettings
from dagster_taste.stats.blocks import BlockFit, discovery_rates, f_test
from dagster_taste.stats.intervals import pair_verdict
from dagster_taste.study import Results, Study
from dagster_taste.text.spelling import folded
from .tables import FACTOR_ANOVA, FACTOR_EFFECTS

Row = dict[str, Any]
Levels = dict[str, np.ndarray]
"""For each factor, the level of each product."""


def analyse(study: Study[ScoredSettings]) -> Results:
    scores = study.settings.comparable(study.included).drop_nulls("factors")
    if scores.is_empty():
        return Results()
    margins, levels_of = study.settings.similarity_margins(scores), _levels(scores)
    terms: list[Row] = []
    pairs: list[Row] = []
    for (name,), own in scores.partition_by("attribute", as_dict=True).items():
        fit = BlockFit.of(own)
        levels = {f: np.array([of[p] for p in fit.products]) for f, of in levels_of.items()}
        tested = list(_tests(fit, levels))
        # A name and a code are two columns, but no two factors.
        if sum(row["other"] is None for row in tested) > 1:
            terms += [{"attribute": name} | row for row in tested]
            about = {"attribute": name, "margin": margins[name]}
            pairs += [about | row for factor in levels for row in _pairs(fit, levels, factor)]
    anova = FACTOR_ANOVA.frame(terms).with_columns(
        p_adjusted=discovery_rates(pl.col("p")).over("term")
    )
    effects = FACTOR_EFFECTS.frame(pairs)
    verdict = pair_verdict(*effects.select("lo", "hi", "margin").to_numpy().T)
    # Effects that cancel on average are not small.
    mixed = {
        (row["attribute"], row[side])
        for row in terms
        if row["other"] and not row["p"] >= 0.05
        for side in ("factor", "other")
    }
    cancels = np.array([key in mixed for key in effects.select("attribute", "factor").rows()], bool)
    verdict = np.where(cancels & (verdict == "similar"), "inconclusive", verdict)
    effects = effects.with_columns(verdict=pl.Series(verdict.tolist(), dtype=pl.String))
    return Results(FACTOR_ANOVA.named(anova) | FACTOR_EFFECTS.named(effects))


def _levels(scores: pl.DataFrame) -> dict[str, dict[str, str]]:
    """By factor and product, with each level spelt one way."""
    found: dict[str, dict[str, str]] = {}
    spelt: dict[tuple[str, str], str] = {}
    for product, text in sorted(scores.select("product", "factors").unique().rows()):
        for factor, level in json.loads(text).items():
            found.setdefault(factor, {})[product] = spelt.setdefault((factor, folded(level)), level)
    return found


def _tests(fit: BlockFit, levels: Levels) -> Iterator[Row]:
    """Each term is what it adds to those that do not contain it."""
    terms = [term for size in (1, 2) for term in combinations(levels, size)]

    def span(term: tuple[str, ...]) -> np.ndarray:
        cell = np.unique([levels[factor] for factor in term], axis=1, return_inverse=True)[1]
        return np.eye(cell.max() + 1)[cell]

    for term in terms:
        others = [span(each) for each in terms if not set(term) <= set(each)]
        rest, own = _basis(np.hstack([np.eye(len(fit.known)) - fit.known, *others])), span(term)
        contrasts = _basis(own - rest @ (rest.T @ own))
        if df1 := contrasts.shape[1]:
            df2 = df1 * fit.freedom / fit.rank
            size, error = (np.sum((x @ contrasts) ** 2) for x in (fit.effects, fit.influence))
            f, p = f_test(size, df1, error * df2 / df1, df2)
            names = {"term": " x ".join(term), "factor": term[0], "other": (*term, None)[1]}
            yield names | {"f": f, "df1": df1, "df2": df2, "p": p}


def _basis(columns: np.ndarray) -> np.ndarray:
    axes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return axes[:, sizes > 1e-8]


def _pairs(fit: BlockFit, levels: Levels, factor: str) -> Iterator[Row]:
    """Two levels are compared only where the other factors are the same."""
    others = [own for name, own in levels.items() if name != factor]
    places: dict[str, dict[tuple[str, ...], int]] = {}
    for place, (level, *rest) in enumerate(zip(levels[factor], *others, strict=True)):
        places.setdefault(str(level), {})[tuple(rest)] = place
    t = stdtrit(fit.freedom / max(fit.rank, 1), 0.975)
    for a, b in combinations(sorted(places), 2):
        shared, contrast = places[a].keys() & places[b].keys(), np.zeros(len(fit.products))
        for same in shared:
            contrast[[places[a][same], places[b][same]]] = 1 / len(shared), -1 / len(shared)
        row = {"factor": factor, "level_a": a, "level_b": b}
        if shared and np.allclose(fit.known @ contrast, contrast):
            estimate, reach = fit.effects @ contrast, t * np.linalg.norm(fit.influence @ contrast)
            yield row | {"estimate": estimate, "lo": estimate - reach, "hi": estimate + reach}
        else:
            yield row
