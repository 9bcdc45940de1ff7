"""The tables of a same/different trial."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import PANELIST

_HYPOTHESIS = text("hypothesis", "A grouping of the products: = joins those that taste alike.")
_TASTER = text("panelist", "The taster whose answers are used; NULL for everyone's.")

SAME_DIFFERENT_HYPOTHESES = Table(
    "same_different_hypotheses",
    "One row per grouping of the products in a same/different trial.",
    ("hypothesis",),
    _HYPOTHESIS,
    number("probability", "Its posterior probability."),
)

SAME_DIFFERENT_PANELISTS = Table(
    "same_different_panelists",
    "Each taster's own posterior in a same/different trial: their 15 likeliest groupings.",
    ("panelist", "hypothesis"),
    PANELIST,
    _HYPOTHESIS,
    number("probability", "Its probability from their answers alone."),
    detail=True,
)

SAME_DIFFERENT_ERROR_RATES = Table(
    "same_different_error_rates",
    "How often answers in a same/different trial are wrong, overall and by taster.",
    ("panelist", "rate"),
    _TASTER,
    text(
        "rate",
        "false_alarm (different, said of a pair that is alike) and miss (same, said of one "
        "that is not); or error, under the one-rate model.",
    ),
    *interval("estimate", "The rate."),
    detail=True,
)

SAME_DIFFERENT_BELIEFS = Table(
    "same_different_beliefs",
    "The joint posterior of grouping and error rate as the trials came in.",
    ("panelist", "trials", "hypothesis", "error_rate"),
    _TASTER,
    whole("trials", "How many answers had been given, in file order."),
    text("hypothesis", "One of the 8 groupings likeliest at the end; NULL for all the others."),
    number("error_rate", "The middle of a tenth of the false-alarm rate, or of the one rate."),
    number("probability", "The probability of this grouping with a rate in this tenth."),
    detail=True,
)
