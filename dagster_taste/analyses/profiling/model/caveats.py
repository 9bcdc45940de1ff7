"""Findings that say what the profiling model could not estimate, and why."""

from collections.abc import Iterator, Mapping

import numpy as np

from dagster_taste.rules import finding
from dagster_taste.study import Finding, listed
from ..settings import ProfileSettings
from ..verdicts import LEAST_INFORMATION
from .stan_data import ModelInput


def caveats(
    problem: ModelInput, settings: ProfileSettings, margins: Mapping[str, float]
) -> Iterator[Finding]:
    panel, fitted = problem.panel, [each.attribute for each in problem.attributes]
    if left_out := [each.name for each in panel.attributes if each not in fitted]:
        yield finding("attribute_not_fitted", attributes=listed(left_out))
    if unlinked := [
        f"{product} on {each.attribute.name}"
        for each in problem.attributes
        for product in np.array(panel.products)[~each.linked]
    ]:
        yield finding("product_not_estimated", products=listed(unlinked))
    if split := [each.attribute.name for each in problem.attributes if each.split]:
        yield finding("panel_split", attributes=listed(split))
    if constant := [
        f"{panel.panelists[one.panelist]} on {each.name}"
        for each in fitted
        for one in each.compared
        if not one.varies
    ]:
        yield finding("constant_series", series=listed(constant))
    own = problem.series
    if unseen := np.array(panel.panelists)[own.total(own.varies) == 0].tolist():
        yield finding("panelist_not_estimated", panelists=listed(unseen))
    if (settings.panel is None) != (settings.date is None):
        yield finding("not_in_history", setting="date" if settings.panel else "panel")
    if not panel.replicated:
        yield finding("disagreement_not_estimated")
    if np.median(own.total(own.weight)) < 3 * LEAST_INFORMATION:
        yield finding("scale_use_uncertain")
    if unset := [each.name for each in fitted if not settings.margin_of(each.name)]:
        yield finding(
            "default_margin.products", margin=margins[unset[0]], share=settings.MARGIN_SHARE
        )
