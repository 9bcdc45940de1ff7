"""The tables of a study whose people fall into groups."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

SEGMENT_TESTS = Table(
    "segment_tests",
    "One row per attribute: whether the segments differ, tested against the people within them.",
    ("attribute",),
    ATTRIBUTE,
    number("level_p", "Small means that some segment scores all products higher."),
    number("interaction_p", "Small means that the segments find other differences."),
    detail=True,
)

SEGMENT_MEANS = Table(
    "segment_means",
    "One row per segment, product and attribute.",
    ("segment", "product", "attribute"),
    text("segment", "The group of people."),
    PRODUCT,
    ATTRIBUTE,
    *interval("estimate", "The mean of these people's means, in score units."),
    whole("n", "The people who scored it."),
)
