"""Tables of studies in which people score products on attributes."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST, PRODUCT

KNOWN_ANSWERS = (
    number("hit_rate", "The share of their scores within study.toml's target ranges."),
    number("bias", "Their mean distance above the middle of those ranges, in score units."),
    whole("target_scores", "How many of their scores have a target."),
    number(
        "duplicate_hit_rate", "The share of blind duplicates that they scored within 2 margins."
    ),
    number("duplicate_gap", "Their mean absolute gap between blind duplicates, in score units."),
)

PANELIST_PERFORMANCE = Table(
    "panelist_performance",
    "One row per panelist of a profiling study: how they did over all attributes.",
    ("panelist",),
    PANELIST,
    *interval(
        "discrimination", "How well they tell products apart: signal over error; 1 is typical."
    ),
    *interval(
        "scale_use", "How far they spread the products: a weighted mean of their attributes."
    ),
    *interval("noise", "Scatter between repeats; 1 is typical, and lower is better."),
    *interval("disagreement", "Repeatable departure from the panel; 1 is typical."),
    number("level", "How much higher than the panel they score, in score units."),
    text("verdict", "ok, watch, flag or unknown."),
    text("reasons", "The grounds for the verdict in plain sentences; NULL when ok."),
    *KNOWN_ANSWERS,
)

PRODUCT_MEANS = Table(
    "product_means",
    "One row per attribute and product of a study with scores. A tick's mean is its share.",
    ("attribute", "product"),
    ATTRIBUTE,
    PRODUCT,
    *interval("estimate", "The panel's mean score, adjusted for who tasted it and in which order."),
    number("raw_mean", "The plain average of the scores."),
    whole("n", "The number of scores."),
    text("letters", "Products that share no letter differ; a goes to the highest."),
    number("p_best", "Consumer tests: the probability that it has the highest mean liking."),
    number(
        "top_two", "Consumer tests: the share on the scale's top two points, or ninths of a line."
    ),
)

ORDER_EFFECTS = Table(
    "order_effects",
    "One row per attribute and serving position. A consumer test has only the first.",
    ("attribute", "position"),
    ATTRIBUTE,
    whole("position", "The place in the sitting's serving order."),
    *interval("estimate", "How much higher anything scores at this position, in score units."),
    detail=True,
)

TARGETS = Table(
    "targets",
    "One row per known answer that was used, with wildcards spelt out.",
    ("product", "attribute"),
    PRODUCT,
    text("attribute", "The attribute; NULL for the control as a whole."),
    text("role", "control, spike or target."),
    number("low", "The low end of a target range."),
    number("high", "Its high end."),
    detail=True,
)
