"""The section of a profile's report on the classical statistics."""

import polars as pl

from dagster_taste.report.cells import hoped_for, in_order, p_value
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Published, Report, Section

_TERMS = ("panelist", "session", "product_panelist", "product_session", "panelist_session")


def report(published: Published) -> Report:
    tables = published.tables
    different = (pl.col("verdict") == "different").sum()
    ours = (
        tables["product_differences"]
        .group_by("attribute")
        .agg(ours=pl.format("{} of {}", different, pl.len()))
    )
    panel = listing(
        "Panel ANOVA",
        "p values, starred under 0.05, with panelists random. Product is discrimination, product × "
        "panelist is disagreement, and the residual sd is repeatability (ISO 11132). A dash is "
        "undefined in this design.",
        in_order(tables["panel_anova"].join(ours, on="attribute", how="left"), "attribute"),
        {
            "Attribute": "attribute",
            "Pairs we call different": "ours",
            "Product": ("product_p", hoped_for),
            **{term.replace("_", " × ").capitalize(): (f"{term}_p", p_value) for term in _TERMS},
            "Residual sd": "residual_sd",
            "Scores": "n",
        },
    )
    terms = listing(
        "Mixed Assessor Model: ANOVA",
        "It splits product × panelist into scaling and true disagreement. Starred under 0.05.",
        in_order(tables["mam_anova"], "attribute"),
        {
            "Attribute": "attribute",
            "Term": "term",
            "Sum of squares": "ss",
            "df": "df",
            "F": "f",
            "p": lambda row: p_value(row["p"], "good" if row["term"] == "product" else "caution"),
        },
        folded=True,
    )
    people = listing(
        "Mixed Assessor Model: each panelist and attribute",
        "Starred under 0.05. Among so many tests, one in twenty is starred by chance.",
        in_order(tables["mam_panelists"], "panelist", "attribute"),
        {
            "Panelist": "panelist",
            "Attribute": "attribute",
            "Level": ("level", "+.2f"),
            "Product F": "discrimination_f",
            "Product p": ("discrimination_p", hoped_for),
            "Scaling": "scaling",
            "Scaling p": ("scaling_p", p_value),
            "Agreement r": "agreement_r",
            "Disagreement p": ("disagreement_p", p_value),
            "Repeat sd": "repeatability_sd",
            "Repeat p": ("repeatability_p", p_value),
        },
        folded=True,
    )
    return Report([Section("Classical statistics", [panel, terms, people])])
