"""The headline of a study with scores: which products differ."""

from typing import Any

import polars as pl

from dagster_taste.report.headlines import clipped, product_headline
from dagster_taste.report.page import Evidence, Headline, Measure
from dagster_taste.report.verdicts import higher_first, with_borderline
from dagster_taste.study import counted, listed

SCORE_DIFFERENCE = Measure(
    "score_difference", "First less second (score units)", ".2f", neutral=0, directed=True
)


def score_headline(differences: pl.DataFrame) -> Headline:
    verdict = pl.col("verdict")
    different = differences.filter(verdict == "different")
    attributes = counted(differences["attribute"].n_unique(), "attribute")
    widest = with_borderline(higher_first(different, SCORE_DIFFERENCE), SCORE_DIFFERENCE).sort(
        -pl.col("estimate"), "attribute", "product_a", "product_b"
    )
    gaps = [
        _gap(row)
        for row in widest.unique("attribute", keep="first", maintain_order=True).to_dicts()
    ]
    if gaps and widest["borderline"].all():
        headline = f"They differ on {len(gaps)} of {attributes}, but only just. With 95% intervals:"
    elif gaps:
        headline = (
            f"They differ on {len(gaps)} of {attributes}. The widest gaps, with 95% intervals:"
        )
    elif differences["attribute"].n_unique() > 1:
        headline = f"No pair is shown to differ on any of {attributes}."
    else:
        headline = "No pair is shown to differ."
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
    return product_headline(differences, headline, clipped(gaps, 5), notes)


def _gap(row: dict[str, Any]) -> str:
    is_share = row["measure"] != SCORE_DIFFERENCE.name
    high, low, unit = row["product_a"], row["product_b"], " percentage points" if is_share else ""
    gap, lo, hi = (row[end] * (100 if is_share else 1) for end in ("estimate", "lo", "hi"))
    digits = 1 if gap >= 1 else 2
    close = ", which is borderline" if row["borderline"] else ""
    return Evidence.of(
        f"{row['attribute']}: {high} is {gap:.{digits}f}{unit} above {low} "
        f"({lo:.{digits}f} to {hi:.{digits}f}){close}.",
        attribute=row["attribute"],
        **{"product 0": high, "product 1": low},
    )
