"""Tables that follow a panel over time. They are rebuilt from stored results, with no refitting."""

from dagster_taste.tables.declaration import Column, Table, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE

_PANEL = text("panel", "The panel, from study.toml.")
_PERSON = text("panelist", "The panelist's code, or the name that lab.toml's aliases give it.")
_DATE = Column("date", "DATE", "The study's date.")

ALERT_OPENINGS = {"noise": "Scatters", "scale_use": "Separates the products less"}
"""How the sentence on each measure begins, in an `alert`."""

PANELIST_HISTORY = Table(
    "panelist_history",
    "One row per panelist and study of a panel: how they stand, from that study and earlier ones.",
    ("panel", "panelist"),
    _PANEL,
    _PERSON,
    _DATE,
    *interval("scale_use", "Running scale use; the panel's first study averages 1."),
    *interval("noise", "Running noise; 1 was typical in the panel's first study."),
    text("alert", "How they have changed for the worse against their own past; else NULL."),
    number("study_scale_use", "Scale use in this study alone, unpooled, on the same footing."),
    number("study_noise", "Noise in this study alone, likewise."),
    number("scale_use_limit", "Under this, and with no less noise, this study would alert."),
    number("noise_limit", "Over this, and with no more scale use, this study would alert."),
    number("study_hit_rate", "The share of spikes that they found in this study."),
    number("study_false_alarm_rate", "The share of controls in which they found a defect."),
    text("progress", "How those two have clearly changed for the better; else NULL."),
)

PANEL_ATTENDANCE = Table(
    "panel_attendance",
    "One row per panelist and study of a panel, from their first study to three past their last.",
    ("panel", "panelist"),
    _PANEL,
    _PERSON,
    _DATE,
    Column("attended", "BOOLEAN", "Whether they gave any score."),
    whole("servings", "The servings that they scored."),
    whole("usual_servings", "The median over those who attended."),
    detail=True,
)

PANEL_HISTORY = Table(
    "panel_history",
    "One row per attribute and study of a panel: how the panel as a whole did.",
    ("panel", "attribute"),
    _PANEL,
    _DATE,
    ATTRIBUTE,
    number("noise", "The median panelist's noise, in score units."),
    number("discrimination_f", "The Mixed Assessor Model's F for products."),
    number("share_different", "The share of pairs of products called different."),
    detail=True,
)

HISTORY_TABLES = (PANELIST_HISTORY, PANEL_ATTENDANCE, PANEL_HISTORY)
