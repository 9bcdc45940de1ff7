"""A panelist's verdict, and its reasons in sentences that a panel leader can read aloud."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dagster_taste.study import listed
from .settings import Limits

# Nobody is judged on fewer independent comparisons between servings, over all attributes.
FEWEST_COMPARISONS = 8
# Nor is anybody's scale use judged where the scores leave it a standard error over a half.
LEAST_INFORMATION = 4
# Slopes under these show hardly any difference, and run backwards.
_HARDLY_ANY, BACKWARDS = 0.15, -0.25
LOST = ("reversed", "misses")

Row = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    measures: dict[str, np.ndarray]
    """Draws of the published columns; NaN where they could not be estimated."""
    attributes: list[Row]
    """Their rows of `panelist_attributes`, the plainest attribute first."""
    comparisons: float
    information: float
    at_floor: float = 0
    """The share of their scores at the bottom of the scale."""


def verdict(evidence: Evidence, limits: Limits) -> tuple[str, str | None]:
    """`flag` if discrimination is probably under its limit, or an attribute probably reversed."""
    if evidence.comparisons < FEWEST_COMPARISONS:
        return "unknown", "There are too few scores to judge by."
    figures = {name: draws.mean() for name, draws in evidence.measures.items()}
    figures["scale_use_hi"] = np.quantile(evidence.measures["scale_use"], 0.975)
    faint, concerns = evidence.information < LEAST_INFORMATION, {}
    found = causes(figures, evidence.attributes, limits)
    if not faint or found[0] in ("noisy", "disagrees"):
        text = (
            f"tells the products apart poorly (discrimination {figures['discrimination']:.2f}, "
            f"where 1 is typical): {_why(found, figures, evidence)}."
        )
        concerns[text] = (evidence.measures["discrimination"] < limits.discrimination).mean()
    for row in evidence.attributes:
        if row["problem"] == "reversed" and (faint or found != ["reversed"]):
            text = f"scores {row['attribute']} backwards: high where the panel scores low."
            concerns[text] = row["p_reversed"]
    if (found_verdict := graded(concerns, limits))[0] != "ok":
        return found_verdict
    if faint:
        return (
            "unknown",
            "The panel agrees on too few differences between the products to judge by.",
        )
    return "ok", None


def graded(concerns: Mapping[str, float], limits: Limits) -> tuple[str, str | None]:
    """The verdict and its reasons, from sentences on a person and the probability of each."""
    sure = [text for text, p in concerns.items() if p >= limits.flag_probability]
    unsure = [
        f"possibly {text}"
        for text, p in concerns.items()
        if limits.watch_probability <= p < limits.flag_probability
    ]
    reasons = " ".join(text[0].upper() + text[1:] for text in sure + unsure)
    return "flag" if sure else "watch" if unsure else "ok", reasons or None


def is_poor(person: Row, limits: Limits) -> bool:
    """Whether a row of `panelist_performance` is flagged or watched for its discrimination."""
    low = person["discrimination"] is not None and person["discrimination"] < limits.discrimination
    return low and person["verdict"] in ("flag", "watch")


def causes(figures: Row, attributes: list[Row], limits: Limits) -> list[str]:
    """Which of a person's figures explain poor discrimination: those past a limit, or nearest.

    It is `some` where they follow the panel well enough, but for attributes that are lost.
    """
    scale_use, noise, apart = np.nan_to_num(
        np.array([figures[name] for name in ("scale_use", "noise", "disagreement")], float), nan=1
    )
    kept = [row["scale_use"] or 0 for row in attributes if row["problem"] not in LOST]
    lost = len(kept) < len(attributes) <= 2 * len(kept)
    if lost and np.median(kept) >= max(limits.scale_use, scale_use + 0.1) and noise < limits.noise:
        return ["some"]
    if scale_use <= _HARDLY_ANY:
        return ["reversed" if scale_use <= BACKWARDS and figures["scale_use_hi"] < 0 else "misses"]
    shares = {
        "narrow": np.log(scale_use) / np.log(limits.scale_use),
        "noisy": np.log(noise) / np.log(limits.noise),
        "disagrees": np.log(max(apart, 0.01)) / np.log(limits.disagreement),
    }
    ranked = sorted(shares, key=lambda name: -shares[name])
    return [name for name in ranked if shares[name] >= 1] or ranked[:1]


def _why(found: list[str], figures: Row, evidence: Evidence) -> str:
    scale_use, noise, apart = (figures[n] for n in ("scale_use", "noise", "disagreement"))
    if np.isnan(noise):
        return "gave every product the same score on every attribute"
    where = "around the panel's scores" if np.isnan(apart) else "between repeats"
    lost = [row["attribute"] for row in evidence.attributes if row["problem"] in LOST]
    words = {
        "some": f"follows the panel elsewhere, but not on {listed(lost)}",
        "reversed": "ranks the products the opposite way to the panel, so check the scale",
        "misses": "shows hardly any of the differences that the panel finds",
        "narrow": f"separates the products only {scale_use:.0%} as much as the panel does",
        "noisy": f"scatters {noise:.2f} times as much as a typical panelist {where}",
        "disagrees": f"departs from the panel {apart:.2f} times as much as a typical panelist, "
        "the same way on each repeat",
    }
    why = " and ".join(words[cause] for cause in found)
    missed = [row["attribute"] for row in evidence.attributes if row["problem"] == "misses"]
    if missed and found[0] not in (*LOST, "some"):
        why += f", and misses {listed(missed)}"
    if evidence.at_floor > 0.5 and found[0] in ("misses", "narrow", "some"):
        why += f". {evidence.at_floor:.0%} of the scores are at the bottom of the scale"
    return why
