"""The panelist tables of a profiling study."""

from typing import Any

import numpy as np
import polars as pl

from dagster_taste.quality.settings import Limits
from dagster_taste.stats.intervals import summarised, typical
from dagster_taste.tables.scored import PANELIST_ATTRIBUTES, PANELIST_PERFORMANCE
from .posterior import TRAITS, AttributePosterior, Posterior
from .problems import Trouble, gap_that_matters, troubles
from .stan_data import Problem
from .verdicts import ENOUGH_TO_CALL_FLAT, Evidence, Standard, verdict


def panelist_tables(
    problem: Problem, posterior: Posterior, differences: pl.DataFrame, limits: Limits
) -> dict[str, pl.DataFrame]:
    panel, overall = problem.panel, posterior.panel
    series: dict[tuple[int, str], dict[str, Any]] = {}
    found: list[Trouble] = []
    sizes, telling = [], 0
    comparisons, varies = np.zeros((2, len(panel.panelists)), dtype=int)
    for each in posterior.attributes:
        attribute, own = each.fit.attribute, each.series
        pairs = differences.filter(attribute=attribute.name)
        gap, margin = gap_that_matters(pairs, attribute), pairs["margin"][0]
        found += troubles(problem, each, gap, margin, limits)
        series |= {(j, attribute.name): row for j, row in _series_rows(each).items()}
        apart = np.ptp(each.product_effect.mean(axis=0)[each.fit.linked])
        sizes.append(np.array([apart, np.median(own.noise), np.median(own.disagreement)]) / margin)
        telling += gap > 0
        for one in attribute.series:
            comparisons[one.panelist] += len(one.y)
    for trouble in found:
        series[trouble.panelist, trouble.attribute]["problem"] = trouble.problem
    for attribute in panel.attributes:
        varies[[one.panelist for one in attribute.varying]] = 1
    flat = (varies == 0) & (comparisons >= ENOUGH_TO_CALL_FLAT)
    # When half the panel finds nothing, that says more about the products than the people.
    flat &= flat.mean() < 0.5

    standard = Standard(typical(overall.scale_use), np.mean(sizes, axis=0), telling)
    performance, per_attribute = [], []
    for j, panelist in enumerate(panel.panelists):
        rows: list[dict[str, Any]] = [
            {"attribute": a.name} | series.get((j, a.name), {}) for a in panel.attributes
        ]
        per_attribute += [{"panelist": panelist} | row for row in rows]
        traits = {name: getattr(overall, name)[:, j] for name in TRAITS}
        if flat[j]:
            traits["scale_use"] = traits["discrimination"] = np.zeros(1)
        theirs = [trouble for trouble in found if trouble.panelist == j]
        evidence = Evidence(
            **traits,
            standard=standard,
            troubles=theirs,
            comparisons=comparisons[j],
            flat_liner=flat[j],
        )
        levels = [row["level"] for row in rows if "level" in row]
        row: dict[str, Any] = {"panelist": panelist, "level": np.mean(levels) if levels else None}
        for name, draws in traits.items():
            row |= summarised(draws, name)
        row["verdict"], row["reasons"] = verdict(evidence, limits)
        performance.append(row)
    return PANELIST_PERFORMANCE.named(performance) | PANELIST_ATTRIBUTES.named(per_attribute)


def _series_rows(each: AttributePosterior) -> dict[int, dict[str, Any]]:
    attribute, columns = each.fit.attribute, {"p_reversed": each.series.p_reversed}
    for name in ("scale_use", "noise", "disagreement"):
        columns |= summarised(getattr(each.series, name), name)
    rows = {
        one.panelist: {"level": level}
        for one, level in zip(attribute.series, each.levels.level, strict=True)
    }
    # One score throughout finds no difference, but says nothing about accuracy.
    for one in attribute.compared:
        rows[one.panelist] |= dict.fromkeys(
            ("scale_use", "scale_use_lo", "scale_use_hi", "p_reversed"), 0.0
        )
    for i, one in enumerate(attribute.varying):
        rows[one.panelist] |= {name: values[i] for name, values in columns.items()}
    return rows
