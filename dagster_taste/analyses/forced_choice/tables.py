"""The tables of a forced-choice trial."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import PAIR, PANELIST

_TALLY = (whole("correct", "Correct answers."), whole("total", "All answers."))

FORCED_CHOICE_TESTS = Table(
    "forced_choice_tests",
    "One row per pair of products in a forced-choice or A/not-A test: the exact test.",
    ("product_a", "product_b"),
    *PAIR,
    *_TALLY,
    number("guessing", "The chance of a correct guess."),
    number("p_value", "One-sided, against guessing, with every answer taken as independent."),
    *interval("d_prime", "The exact d′, likewise. Unbounded is infinity."),
    text("method", "What product_differences rests on: exact, hierarchical, or fisher."),
    detail=True,
)

FORCED_CHOICE_PANELISTS = Table(
    "forced_choice_panelists",
    "One row per panelist and pair, where people answered a forced choice repeatedly.",
    ("panelist", "product_a", "product_b"),
    PANELIST,
    *PAIR,
    *_TALLY,
    *interval("d_prime", "Their own sensitivity, partially pooled."),
    detail=True,
)
