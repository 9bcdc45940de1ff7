"""The table of an in/out test."""

from dagster_taste.tables.declaration import Table, interval, whole
from dagster_taste.tables.records import PRODUCT

IN_OUT_VOTES = Table(
    "in_out_votes",
    "One row per lot or control of an in/out test. Each taster counts once.",
    ("product",),
    PRODUCT,
    whole("out", "The tasters who called it out at least half of the time."),
    whole("tasters", "All who voted on it."),
    *interval("estimate", "The share who called it out. The interval is exact."),
    detail=True,
)
