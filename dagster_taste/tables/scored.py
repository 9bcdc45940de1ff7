"""Tables of studies in which people score products on attributes."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST, PRODUCT

_KNOWN_ANSWERS = (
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
    *_KNOWN_ANSWERS,
)

PANELIST_ATTRIBUTES = Table(
    "panelist_attributes",
    "One row per panelist and attribute of a profiling study.",
    ("panelist", "attribute"),
    PANELIST,
    ATTRIBUTE,
    *interval("scale_use", "How far they spread the products; negative is backwards."),
    *interval("noise", "Standard deviation between repeats, in score units."),
    *interval("disagreement", "Repeatable departure from the panel, in score units."),
    number("level", "How much higher than the panel they score, in score units."),
    number("p_reversed", "The probability that they score this attribute backwards."),
    text("problem", "What to retrain: misses, reversed, noisy or disagrees; NULL for nothing."),
    *_KNOWN_ANSWERS,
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

PANELIST_MEASUREMENTS = Table(
    "panelist_measurements",
    "One row per panelist of a profiling study: unpooled measures, from which histories are built.",
    ("panelist",),
    PANELIST,
    number("scale_use", "Their slope on the panel's pattern, with no pull toward 1."),
    number("scale_use_se", "Its standard error."),
    number("noise", "Their noise over a typical panelist's, with no pull toward 1."),
    number("log_noise_se", "The standard error of its logarithm."),
    whole("method", "Measures of different methods are not compared. NULL before method 2."),
    detail=True,
)
