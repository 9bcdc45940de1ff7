"""The tables of a shelf-life study."""

from dagster_taste.tables.declaration import Table, interval, number, text
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

SHELF_LIFE = Table(
    "shelf_life",
    "One row per product of a shelf-life study, but the control. A time not reached is NULL.",
    ("product",),
    PRODUCT,
    text("attribute", "The likeliest to be first past its margin; NULL if none is likely to be."),
    *interval("estimate", "The median time at which the first attribute passes its margin."),
    number("first_time", "The age from which changes are measured."),
    number("last_time", "The oldest that was tasted. Nothing is said of later times."),
    text("unit", "Day, Week or the like, or else the time column's header."),
    text("reasons", "What was not tasted, which brings lo forward; NULL if nothing is lacking."),
)

PRODUCT_TRENDS = Table(
    "product_trends",
    "One row per product, attribute and time of a shelf-life study.",
    ("product", "attribute", "time"),
    PRODUCT,
    ATTRIBUTE,
    number("time", "The sample's age, in the time column's units."),
    *interval("estimate", "The smoothed change from the control, or else from the first time."),
    number("raw_change", "The same change by least squares, with no smoothing."),
    number("margin", "The largest change that is acceptable."),
)

SHELF_LIFE_RISK = Table(
    "shelf_life_risk",
    "One row per product and age: the curve from which shelf_life's three times are read.",
    ("product", "time"),
    PRODUCT,
    number("time", "The sample's age, in the time column's units."),
    number("probability", "That some attribute has passed its margin by then."),
    detail=True,
)
