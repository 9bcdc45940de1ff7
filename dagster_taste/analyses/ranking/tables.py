"""The tables of a ranking."""

from dagster_taste.tables.declaration import Table, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST

RANKING_TESTS = Table(
    "ranking_tests",
    "One row per criterion of a ranking: whether the products differ at all.",
    ("attribute",),
    ATTRIBUTE,
    number("chi2", "Friedman's statistic, corrected for ties; Durbin's in incomplete blocks."),
    whole("df", "Its degrees of freedom."),
    number("p", "Its p value."),
    whole("n", "The people who ranked."),
    text("method", "Where p comes from: exact in a small complete ranking, else chi-square."),
)

RANKING_AGREEMENT = Table(
    "ranking_agreement",
    "One row per person and criterion of a ranking. Tastes may differ, so it is no verdict.",
    ("panelist", "attribute"),
    PANELIST,
    ATTRIBUTE,
    number("agreement", "Spearman's correlation of their ranks with the others' mean ranks."),
    whole("products", "How many products they ranked."),
    detail=True,
)

RANKING = ["attribute", "panelist", "session", "replicate"]
"""The columns of `scores` that one ranking shares."""
