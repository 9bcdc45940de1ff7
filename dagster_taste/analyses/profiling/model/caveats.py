"""Findings that say what the profiling model could not estimate, and why."""

from collections.abc import Iterator, Mapping

import numpy as np

from dagster_taste.study import Finding, listed
from ..settings import ProfileSettings
from ..verdicts import LEAST_INFORMATION
from .stan_data import ModelInput


def caveats(
    problem: ModelInput, settings: ProfileSettings, margins: Mapping[str, float]
) -> Iterator[Finding]:
    panel, fitted = problem.panel, [each.attribute for each in problem.attributes]
    if left_out := [each.name for each in panel.attributes if each not in fitted]:
        yield Finding(
            "attribute_not_fitted",
            "note",
            f"{listed(left_out)}: fewer than two panelists scored any two servings differently, so "
            "the model has no estimates. The raw means are published.",
        )
    if unlinked := [
        f"{product} on {each.attribute.name}"
        for each in problem.attributes
        for product in np.array(panel.products)[~each.linked]
    ]:
        yield Finding(
            "product_not_estimated",
            "warning",
            f"No estimate for {listed(unlinked)}: no panelist compared it with "
            "the other products. Check for empty cells.",
        )
    if split := [each.attribute.name for each in problem.attributes if each.split]:
        yield Finding(
            "panel_split",
            "warning",
            f"The panel is split on {listed(split)}: two camps rank the products in opposite "
            "ways, so nobody is said to score backwards. Agree on the definition and the scale.",
        )
    if constant := [
        f"{panel.panelists[one.panelist]} on {each.name}"
        for each in fitted
        for one in each.compared
        if not one.varies
    ]:
        yield Finding(
            "constant_series",
            "note",
            f"The same score for every product, from {listed(constant)}. That counts as finding "
            "no difference, but says nothing about accuracy, so their noise there is unknown.",
        )
    own = problem.series
    if unseen := np.array(panel.panelists)[own.total(own.varies) == 0].tolist():
        yield Finding(
            "panelist_not_estimated",
            "note",
            f"Noise is unknown for {listed(unseen)}: none of their fitted scores differ from one "
            "another within a sitting.",
        )
    if (settings.panel is None) != (settings.date is None):
        missing = "date" if settings.panel else "panel"
        yield Finding(
            "not_in_history",
            "note",
            f"The study is in no panel's history, because study.toml gives no `{missing}`.",
        )
    if not panel.replicated:
        yield Finding(
            "disagreement_not_estimated",
            "note",
            "Too few products were tasted twice by the same person, so disagreement cannot be "
            "measured, and counts as noise.",
        )
    if np.median(own.total(own.weight)) < 3 * LEAST_INFORMATION:
        yield Finding(
            "scale_use_uncertain",
            "note",
            "The products differ too little, or on too few attributes, to measure scale use well: "
            "the estimates stay near 1, and a narrow scorer may go unnoticed.",
        )
    if unset := [each.name for each in fitted if not settings.margin_of(each.name)]:
        yield Finding(
            "default_margin",
            "note",
            f"With no `scale` or `margin` in study.toml, differences under "
            f"{margins[unset[0]]:.3g} ({settings.MARGIN_SHARE:.0%} of the "
            "scores' range) count as too small to matter.",
        )
