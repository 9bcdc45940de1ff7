"""Tables of a quality lab: who is qualified, which lots pass, and how long a product keeps."""

from dagster_taste.tables.declaration import Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PANELIST, PRODUCT

_COUNTS = (
    whole("spikes", "The servings with something to find: a spike, or a target range."),
    whole("hits", "Those in which it was found, or scored within its range."),
    number("hit_rate", "Hits over spikes."),
    whole("controls", "The servings with nothing to find."),
    whole("false_alarms", "Those in which a defect was found all the same."),
    number("false_alarm_rate", "False alarms over controls."),
)

PANELIST_QUALIFICATION = Table(
    "panelist_qualification",
    "One row per panelist of a study with known answers: whether they are qualified.",
    ("panelist",),
    PANELIST,
    *_COUNTS,
    text("verdict", "qualified, borderline or not qualified."),
    text("reasons", "The grounds in plain sentences; NULL when qualified."),
    exact=True,
)

DEFECT_COUNTS = Table(
    "defect_counts",
    "One row per panelist and defect: hits and false alarms on that defect alone.",
    ("panelist", "attribute"),
    PANELIST,
    text("attribute", "The defect, or the attribute that has a target."),
    *_COUNTS,
    detail=True,
    exact=True,
)

SITTING_COUNTS = Table(
    "sitting_counts",
    "One row per panelist and sitting: hits and false alarms, as before and after training.",
    ("panelist", "session"),
    PANELIST,
    text("session", "The sitting."),
    whole("turn", "The sitting's place in the files' order, from 1."),
    *_COUNTS,
    detail=True,
    exact=True,
)

CONFUSIONS = Table(
    "confusions",
    "One row per panelist and mistake: what a missed spike was taken for.",
    ("panelist", "spiked", "named"),
    PANELIST,
    text("spiked", "The defect that was added."),
    text("named", "The defect that they scored highest instead; NULL for nothing."),
    whole("n", "How many times."),
    detail=True,
    exact=True,
)

TARGETS = Table(
    "targets",
    "One row per known answer that was used, with wildcards spelt out.",
    ("product", "attribute"),
    PRODUCT,
    text("attribute", "The attribute; NULL for the control as a whole."),
    text("role", "control, spike or target."),
    number("low", "The low end of a target range."),
    number("high", "Its high end."),
    detail=True,
    exact=True,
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
    exact=True,
)

LOT_DECISIONS = Table(
    "lot_decisions",
    "One row per lot, which is any product but the control and the spikes: whether it passes.",
    ("product",),
    PRODUCT,
    text("decision", "accept, reject or retest."),
    text("reasons", "The attribute and the size that decide it, in plain sentences."),
    whole("more_ballots", "For a retest, about how many more would settle it; NULL if over 100."),
    exact=True,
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
    exact=True,
)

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
    exact=True,
)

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
