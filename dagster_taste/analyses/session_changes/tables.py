"""The table of products that changed between sessions."""

from dagster_taste.tables.declaration import Table, number, text
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

PRODUCT_CHANGES = Table(
    "product_changes",
    "One row per product and attribute that clearly changed between a profile's sessions.",
    ("product", "attribute"),
    PRODUCT,
    ATTRIBUTE,
    text("from_session", "Of the sessions with its lowest and highest mean, the earlier."),
    text("to_session", "The later one."),
    number("change", "The later mean less the earlier, within tasters, in score units."),
    detail=True,
)
