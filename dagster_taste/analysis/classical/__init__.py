"""The classical statistics that panel leaders know, by least squares on whatever was scored."""

import polars as pl

from dagster_taste.analysis.classical.linear import Layout
from dagster_taste.analysis.classical.mam import mam_anova, mam_panelists
from dagster_taste.analysis.classical.panel_anova import panel_anova
from dagster_taste.study import Finding, Results, listed
from dagster_taste.tables.classical import MAM_ANOVA, MAM_PANELISTS, PANEL_ANOVA


def classical_statistics(scores: pl.DataFrame) -> Results:
    ordered = scores.sort("attribute", "panelist", "product", "replicate", "score")
    panel, terms, panelists, unbalanced = [], [], [], []
    for (attribute,), rows in ordered.group_by("attribute", maintain_order=True):
        layout, key = Layout.of(rows), {"attribute": attribute, "n": rows.height}
        panel.append(key | panel_anova(layout))
        terms += [key | row for row in mam_anova(layout)]
        panelists += [key | row for row in mam_panelists(layout)]
        if not layout.balanced:
            unbalanced.append(attribute)
    tables = PANEL_ANOVA.named(panel) | MAM_ANOVA.named(terms) | MAM_PANELISTS.named(panelists)
    findings = []
    if unbalanced:
        message = (
            f"Not everyone scored every product equally often on {listed(unbalanced)}. The "
            "classical tables use every score given (their column n), by least squares with "
            "nothing imputed; their F tests are then approximate."
        )
        findings.append(Finding("classical_unbalanced", "note", message))
    if tables[MAM_PANELISTS.name].null_count().sum_horizontal().item():
        message = (
            "Some classical statistics are NULL: they need repeats of a product, three or more "
            "products, or scores that vary."
        )
        findings.append(Finding("classical_undefined", "note", message))
    return Results(tables, tuple(findings))
