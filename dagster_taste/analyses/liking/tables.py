"""The tables of a consumer test."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

QUESTIONS = Table(
    "questions",
    "One row per question of a consumer test: how it was taken.",
    ("attribute",),
    ATTRIBUTE,
    text("type", "overall liking (penalties are in its units), liking, rating, jar or cata."),
    number("low", "The low end of its scale; NULL where that is not known."),
    number("high", "The high end. For jar, just right is midway."),
    number("top_from", "The lowest answer that counts in top_two."),
    detail=True,
)

ANSWER_SHARES = Table(
    "answer_shares",
    "One row per question, product and answer of a consumer test, but for ticks.",
    ("attribute", "product", "score"),
    ATTRIBUTE,
    PRODUCT,
    number("score", "The answer. A line scale is cut into nine parts, given by their middles."),
    whole("n", "How often it was given."),
    number("share", "Its share of the product's answers."),
    detail=True,
)

JAR_PENALTIES = Table(
    "jar_penalties",
    "One row per product, just-about-right question and direction: what it costs in liking.",
    ("product", "attribute", "direction"),
    PRODUCT,
    ATTRIBUTE,
    text("direction", "too little or too much."),
    whole("n", "How many said so."),
    number("share", "Their share of those who answered."),
    number("mean_drop", "The mean liking of those who said just right, less that of these people."),
    number("lo", "Low end of Welch's 95% interval of mean_drop."),
    number("hi", "High end of that interval."),
)

CATA_TESTS = Table(
    "cata_tests",
    "One row per term that could be ticked: whether products differ in it, and the liking with it.",
    ("attribute",),
    ATTRIBUTE,
    number("q", "Cochran's Q."),
    whole("df", "Its degrees of freedom."),
    number("p", "Its p value."),
    number("share", "The share of all servings for which it was ticked."),
    *interval("lift", "The mean liking where it was ticked, less that where it was not."),
)
