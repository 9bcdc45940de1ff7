"""The profiling model's own tables."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST
from dagster_taste.tables.scored import KNOWN_ANSWERS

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
    *KNOWN_ANSWERS,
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
    number("error", "The rms of all their departures from that slope, in residual sds."),
    number("log_error_se", "The standard error of its logarithm."),
    whole("method", "Measures of different methods are not compared. NULL before method 2."),
    detail=True,
)

ATTRIBUTE_MEASUREMENTS = Table(
    "attribute_measurements",
    "One row per panelist and attribute on which products differ: unpooled, for their standing.",
    ("panelist", "attribute"),
    PANELIST,
    ATTRIBUTE,
    number("slope", "Their slope on the panel's pattern."),
    number("slope_se", "Its standard error."),
    detail=True,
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
    text("start_with", "The attribute to begin with."),
    text("advice", "What to do, in plain sentences."),
    number("gain", "The share by which mending it would raise the panel's signal over its error."),
)
