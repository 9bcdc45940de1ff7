"""The answers of a study with scores: who needs attention, and which products differ."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.report.cells import in_order
from dagster_taste.report.headlines import clipped, product_answer
from dagster_taste.report.page import About, Headline, Measure, Tables, Tone
from dagster_taste.report.verdicts import higher_first
from dagster_taste.study import counted, listed

SCORE_DIFFERENCE = Measure(
    "score_difference", "First less second (score units)", ".2f", neutral=0, directed=True
)


def panel_answers(tables: Tables) -> Iterator[Headline]:
    """Who needs attention and, if anybody has, who has changed."""
    performance = in_order(tables["panelist_performance"], "panelist")
    flagged = _named(performance.filter(verdict="flag"), "reasons")
    panel, verdicts = counted(performance.height, "panelist"), set(performance["verdict"])
    needs = f"{len(flagged)} of {panel} {'needs' if len(flagged) == 1 else 'need'} attention."
    tone: Tone = "bad" if flagged else "good" if verdicts == {"ok"} else "caution"
    groups = {
        label: [
            About.of(*row)
            for row in performance.filter(verdict=verdict).select("panelist", "reasons").rows()
        ]
        for verdict, label in (("watch", "Worth watching"), ("unknown", "Too little data to judge"))
    }
    notes = []
    if tables["panelist_qualification"].is_empty():
        notes.append(
            "There are no known answers, so passing means only being in line with colleagues."
        )
    headline = needs if flagged else f"None of {panel} is flagged."
    if unknown := len(groups["Too little data to judge"]):
        headline += f" {unknown} could not be judged."
    yield Headline(
        "Who needs attention?",
        headline,
        tone,
        flagged,
        notes,
        "Panel",
        "panelist_performance",
        groups,
    )
    if alerts := _named(in_order(tables["panelist_history"], "panelist"), "alert"):
        headline = f"{counted(len(alerts), 'panelist')} did worse than in their own past."
        yield Headline(
            "Has anyone changed?", headline, "bad", alerts, (), "History", "panelist_history"
        )


def _named(rows: pl.DataFrame, why: str) -> list[str]:
    return [About.of(j, text) for j, text in rows.select("panelist", why).drop_nulls().rows()]


def score_answer(differences: pl.DataFrame) -> Headline:
    verdict = pl.col("verdict")
    different = differences.filter(verdict == "different")
    attributes = counted(differences["attribute"].n_unique(), "attribute")
    widest = higher_first(different, SCORE_DIFFERENCE).sort(
        -pl.col("estimate"), "attribute", "product_a", "product_b"
    )
    gaps = [
        _gap(row)
        for row in widest.unique("attribute", keep="first", maintain_order=True).to_dicts()
    ]
    headline = (
        f"They differ on {len(gaps)} of {attributes}. The widest gaps, with 95% intervals:"
        if gaps
        else "No pair is shown to differ"
        + f" on any of {attributes}" * (differences["attribute"].n_unique() > 1)
        + "."
    )
    pairs = differences.group_by("product_a", "product_b", maintain_order=True).agg(
        apart=(verdict == "different").any(), alike=(verdict == "similar").all()
    )
    groups = {
        "Similar on every attribute": pairs.filter("alike"),
        "Too little evidence to call different or similar": pairs.filter(apart=False, alike=False),
    }
    notes = [
        f"{label}: {listed(f'{a} vs {b}' for a, b, *_ in group.rows())}."
        for label, group in groups.items()
        if group.height
    ]
    similar = differences.filter(verdict == "similar").height
    undecided = differences.height - different.height - similar
    notes.append(
        f"Of {counted(differences.height, 'comparison')}: {different.height} different, "
        f"{similar} similar, {undecided} inconclusive"
        + (" (the data cannot tell)." if undecided else ".")
    )
    return product_answer(differences, headline, clipped(gaps, 5), notes)


def _gap(row: dict[str, Any]) -> str:
    is_share = row["measure"] != SCORE_DIFFERENCE.name
    high, low, unit = row["product_a"], row["product_b"], " percentage points" * is_share
    gap, lo, hi = (row[end] * (100 if is_share else 1) for end in ("estimate", "lo", "hi"))
    digits = 1 if gap >= 1 else 2
    return (
        f"{row['attribute']}: {high} is {gap:.{digits}f}{unit} above {low} "
        f"({lo:.{digits}f} to {hi:.{digits}f})."
    )
