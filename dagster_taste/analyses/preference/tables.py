"""The tables of a preference trial."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import PAIR, PANELIST

_COUNTS = (
    whole("chose_a", "Answers that chose product_a."),
    whole("chose_b", "Answers that chose product_b."),
    whole("no_preference", "Answers that chose neither. They are not in the fit."),
    number("predicted_lo", "Low end of the 95% range that the fitted model predicts for chose_a."),
    number("predicted_hi", "High end of that range."),
)

PREFERENCE_COUNTS = Table(
    "preference_counts",
    "One row per pair of products served together in a preference trial: the raw answers.",
    ("product_a", "product_b"),
    *PAIR,
    *_COUNTS,
    detail=True,
)

PREFERENCE_BATCHES = Table(
    "preference_batches",
    "One row per batch and pair of products in a preference trial.",
    ("batch", "product_a", "product_b"),
    text("batch", "The batch from which the portions came."),
    *PAIR,
    *interval("estimate", "The share choosing product_a in this batch."),
    *_COUNTS,
)

PREFERENCE_PANELISTS = Table(
    "preference_panelists",
    "One row per panelist and pair of products in a preference trial.",
    ("panelist", "product_a", "product_b"),
    PANELIST,
    *PAIR,
    *interval("estimate", "This panelist's chance of choosing product_a."),
    *_COUNTS,
    detail=True,
)

PREFERENCE_POSTERIOR = Table(
    "preference_posterior",
    "The posterior of each preference share, as a histogram with bins of 2 points.",
    ("batch", "product_a", "product_b", "share"),
    text("batch", "The batch; NULL for the trial as a whole."),
    *PAIR,
    number("share", "The middle of the bin."),
    number("probability", "The probability that the share choosing product_a is in the bin."),
    detail=True,
)

PREFERENCE_EFFECTS = Table(
    "preference_effects",
    "One row per effect in a preference model, and per predictive check of it.",
    ("effect",),
    text("effect", "first_served, batch, panelist, pair, or products."),
    *interval(
        "estimate",
        "On the logit scale: the advantage of being served first, or the sd of the group's "
        "effects. NULL when it is not in the model.",
    ),
    number(
        "predictive_p",
        "The share of simulated trials whose counts, summed by this effect, stray as far "
        "from the model as the real ones. Near 0, the model misses something.",
    ),
    detail=True,
)

PREFERENCE_MODELS = Table(
    "preference_models",
    "One row per nested preference model: how well it predicts an answer left out.",
    ("effects",),
    text("effects", "The model's groups of effects, joined by +; or none."),
    number("elpd", "Expected log predictive density by PSIS leave-one-out; higher is better."),
    number("elpd_difference", "elpd, less that of the best model."),
    number("elpd_difference_se", "The standard error of that difference."),
    number("unreliable_share", "The share of answers with a Pareto k over 0.7."),
    detail=True,
)
