"""Tables that follow a panel over time. They are rebuilt from stored results, with no refitting."""

import polars as pl

from dagster_taste.tables.declaration import Column, Table, View, interval, number, text, whole
from dagster_taste.tables.records import ATTRIBUTE, PRODUCT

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
    number("study_hit_rate", "The share of spikes and targets that they got right in this study."),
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

_STANDING = (
    _PANEL,
    _PERSON,
    whole("studies", "How many of the panel's studies they have taken part in."),
    Column("last_tasted", "DATE", "The date of the latest of those."),
    *interval("discrimination", "Pooled over their recent profiles; 1 is typical."),
    text("verdict", "ok, watch, flag or unknown."),
    text("qualification", "qualified, borderline, not qualified or lapsed; NULL if never tested."),
    Column("qualified_until", "DATE", "The last day on which a qualification holds."),
    text("reasons", "The grounds in plain sentences; NULL when all is well."),
    text("misses", "The attributes that they miss study after study."),
)
STANDING_HISTORY = Table(
    "standing_history",
    "One row per panelist and study of a panel: their standing at the end of that study's day.",
    ("panel", "panelist"),
    *_STANDING,
    Column("panel_tested", "BOOLEAN", "Whether anybody on the panel had had known answers."),
    detail=True,
)
PANELIST_STANDING = View(
    "panelist_standing",
    "One row per panel and panelist: the roster, as it stands today.",
    """
    SELECT * EXCLUDE (study, panel_tested, lapsed) REPLACE (
        CASE WHEN lapsed THEN 'lapsed' ELSE qualification END AS qualification,
        CASE WHEN lapsed
            THEN concat_ws(' ', 'Their qualification ended on ' || qualified_until || '.', reasons)
            ELSE reasons END AS reasons
    ) FROM (
        SELECT *, qualification = 'qualified' AND qualified_until < greatest(
            (SELECT max(date) FROM studies s WHERE s.panel = h.panel),
            DATE '1970-01-01' + (epoch_ms(now()) // 86400000)::INT
        ) AS lapsed FROM standing_history h
        QUALIFY row_number()
            OVER (PARTITION BY panel, panelist ORDER BY last_tasted DESC, study) = 1
    )
    """,
    *_STANDING,
    by_study=False,
)

PRODUCT_HISTORY = Table(
    "product_history",
    "One row per study of a panel, product that returns in its studies, and attribute.",
    ("panel", "product", "attribute"),
    _PANEL,
    _DATE,
    PRODUCT,
    ATTRIBUTE,
    *interval("estimate", "The panel's mean in that study, allowing for who came."),
    text("alert", "How it has drifted or jumped against its own past; else NULL."),
    number("target_lo", "The low end of its target range in that study, if it had one."),
    number("target_hi", "The high end."),
    text("series", "As in `studies`. Products of different series are followed apart."),
    detail=True,
)

HISTORY_TABLES = (
    PANELIST_HISTORY,
    PANEL_ATTENDANCE,
    PANEL_HISTORY,
    STANDING_HISTORY,
    PRODUCT_HISTORY,
)
NO_TRENDS = pl.DataFrame(schema={**PANELIST_HISTORY.schema, "standing": pl.Float64})
"""The form of `Published.trends`, which adds each day's pooled discrimination."""
