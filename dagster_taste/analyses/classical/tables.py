"""The tables of the classical statistics (ISO 11132)."""

from dagster_taste.tables.declaration import Table, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST

_SCORES = whole("n", "The number of scores that the row rests on.")

PANEL_ANOVA = Table(
    "panel_anova",
    "One row per attribute: ANOVA of product, panelist and session (the replicate), with all "
    "two-way interactions and panelists random. Type II sums of squares.",
    ("attribute",),
    ATTRIBUTE,
    number("product_p", "Discrimination: products, against product × panelist."),
    number("panelist_p", "Panelists' levels, against the residual."),
    number("session_p", "Sessions, against panelist × session."),
    number("product_panelist_p", "Disagreement, against the residual."),
    number("product_session_p", "Products changing between sessions, against the residual."),
    number("panelist_session_p", "Levels changing between sessions, against the residual."),
    number("residual_sd", "Repeatability, in score units."),
    _SCORES,
)

MAM_ANOVA = Table(
    "mam_anova",
    "One row per attribute and term of the Mixed Assessor Model, unadjusted and unconditional.",
    ("attribute", "term"),
    ATTRIBUTE,
    text("term", "panelist, product, scaling, disagreement or error."),
    number("ss", "Sum of squares."),
    whole("df", "Degrees of freedom."),
    number(
        "f",
        "Product and scaling are tested against disagreement, disagreement against error, "
        "and panelist against scaling and disagreement together.",
    ),
    number("p", "The p value of f."),
    _SCORES,
)

MAM_PANELISTS = Table(
    "mam_panelists",
    "One row per panelist and attribute: their statistics in the Mixed Assessor Model.",
    ("panelist", "attribute"),
    PANELIST,
    ATTRIBUTE,
    number("level", "Their mean less the panel's, for the same products."),
    number("discrimination_f", "F for products in their own one-way ANOVA."),
    number("discrimination_p", "Its p value: small means that they tell products apart."),
    number("scaling", "Their slope on the panel's product means."),
    number("scaling_p", "The p value against a slope of 1."),
    number("agreement_r", "The correlation of their product means with the panel's."),
    number("disagreement_p", "Small means repeatable departures beyond scaling."),
    number("repeatability_sd", "The sd between their repeats; its square is their MSE."),
    number("repeatability_p", "Small means that they repeat worse than the other panelists."),
    _SCORES,
)
