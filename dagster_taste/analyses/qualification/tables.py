"""The tables of known answers: who is qualified, and what they found and missed."""

from dagster_taste.tables.declaration import Table, number, text, whole
from dagster_taste.tables.records import PANELIST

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
    whole("unanswered", "The servings with something to find on which they gave no answer."),
    whole("controls_needed", "How many controls it takes to qualify in such a study."),
    whole("valid_days", "How long these answers count toward their standing."),
)

DEFECT_COUNTS = Table(
    "defect_counts",
    "One row per panelist and defect: hits and false alarms on that defect alone.",
    ("panelist", "attribute"),
    PANELIST,
    text("attribute", "The defect, or the attribute that has a target."),
    *_COUNTS,
    whole("too_low", "The scores under its target range."),
    whole("too_high", "The scores over it."),
    detail=True,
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
)
