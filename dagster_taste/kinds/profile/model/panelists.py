"""The panelist tables of a profiling study."""

from typing import Any

import numpy as np
import polars as pl

from dagster_taste.stats.intervals import summarised, typical
from dagster_taste.tables.scored import PANELIST_ATTRIBUTES, PANELIST_PERFORMANCE
from ..settings import Limits
from .contrasts import Panel
from .posterior import AttributePosterior, PanelPosterior
from .verdicts import ENOUGH_TO_CALL_FLAT, Evidence, verdict


def panelist_tables(
    panel: Panel, overall: PanelPosterior, attributes: list[AttributePosterior], limits: Limits
) -> dict[str, pl.DataFrame]:
    by_name = {each.fitted.attribute.name: each.series for each in attributes}
    comparisons, varies = np.zeros((2, len(panel.panelists)), dtype=int)
    for each in attributes:
        for one in each.fitted.attribute.series:
            comparisons[one.panelist] += len(one.y)
    for attribute in panel.attributes:
        varies[[one.panelist for one in attribute.varying]] = 1
    flat = (varies == 0) & (comparisons >= ENOUGH_TO_CALL_FLAT)
    # When half the panel finds nothing, that says more about the products than the people.
    flat &= flat.mean() < 0.5

    typical_scale_use = typical(overall.scale_use)
    performance: list[dict[str, Any]] = []
    per_attribute: list[dict[str, Any]] = []
    for j, panelist in enumerate(panel.panelists):
        own = {name: series[j] for name, series in by_name.items() if j in series}
        per_attribute += [
            {"panelist": panelist, "attribute": attribute.name} | own.get(attribute.name, {})
            for attribute in panel.attributes
        ]
        evidence = Evidence(
            scale_use=np.zeros(1) if flat[j] else overall.scale_use[:, j],
            typical_scale_use=typical_scale_use,
            noise=overall.noise[:, j],
            disagreement=overall.disagreement[:, j],
            p_reversed={name: row.get("p_reversed", 0.0) for name, row in own.items()},
            comparisons=int(comparisons[j]),
            flat_liner=bool(flat[j]),
        )
        row: dict[str, Any] = {"panelist": panelist}
        for measure in ("scale_use", "noise", "disagreement"):
            row |= summarised(getattr(evidence, measure), measure)
        row["level"] = np.mean([each["level"] for each in own.values()]) if own else None
        row["verdict"], row["reasons"] = verdict(evidence, limits)
        performance.append(row)
    return PANELIST_PERFORMANCE.named(performance) | PANELIST_ATTRIBUTES.named(per_attribute)
