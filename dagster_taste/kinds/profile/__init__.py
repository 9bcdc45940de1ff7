"""Descriptive profiles: a trained panel scores products on attributes."""

from dagster_taste.analyses.classical import Classical
from dagster_taste.analyses.factors import Factors
from dagster_taste.analyses.lots import Lots
from dagster_taste.analyses.profiling import Profiling
from dagster_taste.analyses.qualification import Qualification
from dagster_taste.analyses.segments import Segments
from dagster_taste.analyses.session_changes import SessionChanges
from dagster_taste.analyses.shelf_life import ShelfLife
from dagster_taste.kinds.contract import Kind
from dagster_taste.rules import SUITES
from dagster_taste.tables.records import SCORE_COLUMNS, SCORES
from . import checks, reading

KIND = Kind(
    package=__name__,
    names=("profile",),
    model_version="7",
    claim=reading.claim,
    row_format=reading.row_format,
    rows=SCORES,
    row_columns=SCORE_COLUMNS,
    suites=(SUITES / "scored.json", SUITES / "profile.json", SUITES / "lots.json"),
    frames=checks.frames,
    analyses=(
        SessionChanges(),
        ShelfLife(),
        Lots(),
        Factors(),
        Segments(),
        Qualification(),
        Profiling(),
        Classical(),
    ),
    grades_people=True,
    instructions={"profile": "Taste in this order, and score each sample on every attribute."},
)
