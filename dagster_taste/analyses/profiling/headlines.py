"""What a profiling study's report and summary open with."""

from collections.abc import Iterator
from typing import Any

from dagster_taste.analyses.panelists import panel_headlines
from dagster_taste.analyses.qualification import Qualification
from dagster_taste.analyses.qualification.training import was_training
from dagster_taste.analyses.shelf_life import ShelfLife
from dagster_taste.report.page import About, Evidence, Headline, Tables
from dagster_taste.report.scored import score_headline
from dagster_taste.study import counted

_FIRST = 3
# In general, and on one attribute.
_FAULTS = {
    "reversed": ("Scores backwards", "Scores {} backwards"),
    "misses": ("Misses differences", "Misses the differences in {}"),
    "narrow": ("Separates the products too little",),
    "noisy": ("Scatters too much", "Scatters too much on {}"),
    "disagrees": ("Departs from the panel", "Departs from the panel on {}"),
    "false alarms": ("Finds defects in clean samples",),
}


def headlines(tables: Tables) -> Iterator[Headline]:
    if len(items := tables["training_priorities"].sort("rank")):
        headline = f"{counted(len(items), 'thing')} would sharpen the panel's results."
        yield Headline(
            "What should be trained first?",
            f"{headline} Start with these." if len(items) > _FIRST else headline,
            details=[_priority(row) for row in items.head(_FIRST).to_dicts()],
            topic="Training",
            table="training_priorities",
        )
    start = dict(items.reverse().select("panelist", "start_with").rows())
    yield from panel_headlines(tables, Qualification().has_results(tables), start)
    # Pairs of ages say less than the trends do, and spikes are meant to differ.
    if not (ShelfLife().has_results(tables) or was_training(tables)):
        yield score_headline(tables["product_differences"])


def _priority(row: dict[str, Any]) -> str:
    if row["panelist"] is None:
        text = f"The whole panel, on {row['attribute']}: {row['advice']}"
        return Evidence.of(text, attribute=row["attribute"])
    words = _FAULTS[row["problem"]]
    fault = words[-1].format(row["attribute"]) if row["attribute"] else words[0]
    return About.of(row["panelist"], f"{fault}. {row['advice']}", row["start_with"])
