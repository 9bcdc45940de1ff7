"""Tables that product trials fill."""

from dagster_taste.tables.declaration import PAIR, Table, interval, text

PREFERENCE_BATCHES = Table(
    "preference_batches",
    "One row per batch and pair of products in a preference trial.",
    ("batch", "product_a", "product_b"),
    (
        text("batch", "The batch from which the portions came."),
        *PAIR,
        *interval("estimate", "The share choosing product_a in this batch."),
    ),
)
