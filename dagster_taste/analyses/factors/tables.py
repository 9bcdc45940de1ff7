"""The tables of a study whose products are combinations."""

from dagster_taste.tables.declaration import Table, interval, number, text
from dagster_taste.tables.records import ATTRIBUTE

FACTOR_ANOVA = Table(
    "factor_anova",
    "One row per attribute and factor or pair of factors, against its interaction with people.",
    ("attribute", "term"),
    ATTRIBUTE,
    text("term", "A factor, or two joined by ' x '."),
    number("f", "F, on each person's product means."),
    number("df1", "The term's degrees of freedom."),
    number("df2", "Those of its interaction with people."),
    number("p", "The p value."),
    number("p_adjusted", "The same, allowing for the number of attributes (Benjamini–Hochberg)."),
    text("factor", "The factor, or the first of the two."),
    text("other", "The second factor; NULL for a main effect."),
    detail=True,
)

FACTOR_EFFECTS = Table(
    "factor_effects",
    "One row per factor, attribute and pair of levels, averaged over the other factors.",
    ("factor", "attribute", "level_a", "level_b"),
    text("factor", "One of the columns that name the product."),
    ATTRIBUTE,
    text("level_a", "The level that sorts first."),
    text("level_b", "The other level."),
    *interval("estimate", "a − b, in score units."),
    text("verdict", "different, similar (within the margin, and no interaction) or inconclusive."),
    number("margin", "The smallest difference that matters."),
)
