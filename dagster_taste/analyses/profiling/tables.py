"""A profile's own tables: the classical statistics (ISO 11132), and what to train first."""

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

PRACTICE = {
    "reversed": "Check which end of the scale means more, using the reference samples",
    "misses": "Revisit the definition, and taste weak and strong references until they differ",
    "narrow": "Taste weak and strong references side by side, and use more of the scale",
    "noisy": "Score one sample blind until the scores come out close, and rest between samples",
    "disagrees": "Go over the definition with the panel leader, as something else may be judged",
    "split": "Two camps score it in opposite ways. Agree on the definition and the scale",
    "false alarms": "Taste the clean control before each sitting, and mark only what is certain",
}
"""The advice for each `problem`."""

TRAINING_PRIORITIES = Table(
    "training_priorities",
    "One row per thing to train in a profiling study, the most useful first.",
    ("rank",),
    whole("rank", "1 is the first thing to do."),
    text("panelist", "Who; NULL for the whole panel."),
    text("attribute", "On what; NULL for all attributes."),
    text("problem", f"One of: {', '.join(PRACTICE)}."),
    text("advice", "What to do, in plain sentences."),
    number("gain", "The share by which mending it would raise the panel's signal over its error."),
)
