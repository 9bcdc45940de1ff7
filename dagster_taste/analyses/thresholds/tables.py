"""The table of a threshold test."""

from dagster_taste.tables.declaration import Table, number, text, whole

THRESHOLDS = Table(
    "thresholds",
    "One row per product and panelist, and one for the group: the best-estimate threshold.",
    ("product", "panelist"),
    text("product", "The substance; NULL if the files name none."),
    text("panelist", "The panelist; NULL for the group."),
    number("estimate", "The threshold, in the file's unit. The group's is a geometric mean."),
    number("lo", "The highest concentration that they missed. For the group, of a 95% interval."),
    number("hi", "The next one up. For the group, the high end of a 95% interval."),
    text("bound", "below or above, where the threshold lies outside the series; else NULL."),
    whole("n", "How many series they tasted. For the group, how many people."),
)
