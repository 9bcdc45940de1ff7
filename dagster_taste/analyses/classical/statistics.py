"""The classical statistics that panel leaders know, by least squares on whatever was scored."""

import polars as pl

from dagster_taste.rules import finding
from dagster_taste.study import Results, listed
from .anova import mam_anova, mam_panelists, panel_anova
from .linear import Factors
from .tables import MAM_ANOVA, MAM_PANELISTS, PANEL_ANOVA


def classical_statistics(scores: pl.DataFrame) -> Results:
    ordered = scores.sort("attribute", "panelist", "product", "replicate", "score")
    panel, terms, panelists, unbalanced = [], [], [], []
    for (attribute,), rows in ordered.group_by("attribute", maintain_order=True):
        factors, key = Factors.of(rows), {"attribute": attribute, "n": rows.height}
        panel.append(key | panel_anova(factors))
        terms += [key | row for row in mam_anova(factors)]
        panelists += [key | row for row in mam_panelists(factors)]
        if not factors.balanced:
            unbalanced.append(attribute)
    tables = PANEL_ANOVA.named(panel) | MAM_ANOVA.named(terms) | MAM_PANELISTS.named(panelists)
    findings = []
    if unbalanced:
        findings.append(finding("classical_unbalanced", attributes=listed(unbalanced)))
    if tables[MAM_PANELISTS.name].null_count().sum_horizontal().item():
        findings.append(finding("classical_undefined"))
    return Results(tables, tuple(findings))
