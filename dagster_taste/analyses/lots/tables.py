"""The tables of lots: which pass, and how far each lies from the control."""

from dagster_taste.report.page import Tone
from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

LOT_DECISIONS = Table(
    "lot_decisions",
    "One row per lot, which is any product but the control and the spikes: whether it passes.",
    ("product",),
    PRODUCT,
    text("decision", "accept, reject or retest."),
    text("reasons", "The attribute and the size that decide it, in plain sentences."),
    whole("more_ballots", "For a retest, about how many more would settle it; NULL at the margin."),
)

CONTROL_COMPARISONS = Table(
    "control_comparisons",
    "One row per product and attribute of a study with a control, compared within each taster.",
    ("product", "attribute"),
    PRODUCT,
    ATTRIBUTE,
    *interval("estimate", "The product less the control, in score units. It is not pooled."),
    number("margin", "The largest difference that is acceptable."),
    number("p_beyond", "The probability that it is beyond the margin, by a subsample test."),
    whole("tasters", "The people who scored both."),
)

LOT_TONES: dict[str, Tone] = {"reject": "bad", "retest": "caution", "accept": "good"}
