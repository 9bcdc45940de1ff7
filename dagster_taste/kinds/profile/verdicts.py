"""A panelist's verdict, and its reasons in sentences that a panel leader can read aloud."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dagster_taste.quality.settings import Limits
from dagster_taste.study import listed

# Nobody is judged on fewer independent comparisons between servings, over all attributes.
FEWEST_COMPARISONS = 10
# Nor is anybody's scale use judged where the scores leave it a standard error over a half.
LEAST_INFORMATION = 4
# Slopes under these show hardly any difference, and run backwards.
_HARDLY_ANY, BACKWARDS = 0.15, -0.25


@dataclass(frozen=True)
class Evidence:
    measures: dict[str, np.ndarray]
    """Draws of the published columns; NaN where they could not be estimated."""
    problems: list[dict[str, Any]]
    """Their series that have a `problem`, the plainest attribute first."""
    comparisons: float
    information: float


def verdict(evidence: Evidence, limits: Limits) -> tuple[str, str | None]:
    """`flag` if discrimination is probably under its limit, or an attribute probably reversed."""
    if evidence.comparisons < FEWEST_COMPARISONS:
        return "unknown", "Has too few scores to be judged."
    figures = {name: draws.mean() for name, draws in evidence.measures.items()}
    faint, concerns = evidence.information < LEAST_INFORMATION, {}
    if not faint or causes(figures, limits)[0] in ("noisy", "disagrees"):
        text = (
            f"tells the products apart poorly (discrimination {figures['discrimination']:.2f}, "
            f"where 1 is typical): {_why(figures, evidence.problems, limits)}."
        )
        concerns[text] = np.mean(evidence.measures["discrimination"] < limits.discrimination)
    for row in evidence.problems:
        if row["problem"] == "reversed" and (faint or figures["scale_use"] > BACKWARDS):
            text = f"scores {row['attribute']} backwards: high where the panel scores low."
            concerns[text] = row["p_reversed"]
    sure = [text for text, p in concerns.items() if p >= limits.flag_probability]
    unsure = [
        f"possibly {text}"
        for text, p in concerns.items()
        if limits.watch_probability <= p < limits.flag_probability
    ]
    if sure or unsure:
        return "flag" if sure else "watch", " ".join(t[0].upper() + t[1:] for t in sure + unsure)
    if faint:
        return "unknown", "The products that they tasted differ too little to judge them."
    return "ok", None


def causes(figures: dict[str, Any], limits: Limits) -> list[str]:
    """Which of a person's figures explain poor discrimination: those past a limit, or nearest."""
    scale_use, noise, apart = np.nan_to_num(
        np.array([figures[name] for name in ("scale_use", "noise", "disagreement")], float), nan=1
    )
    if scale_use <= _HARDLY_ANY:
        return ["reversed" if scale_use <= BACKWARDS else "misses"]
    shares = {
        "narrow": np.log(scale_use) / np.log(limits.scale_use),
        "noisy": np.log(noise) / np.log(limits.noise),
        "disagrees": np.log(max(apart, 0.01)) / np.log(limits.disagreement),
    }
    ranked = sorted(shares, key=lambda name: -shares[name])
    return [name for name in ranked if shares[name] >= 1] or ranked[:1]


def _why(figures: dict[str, Any], problems: list[dict[str, Any]], limits: Limits) -> str:
    scale_use, noise, apart = (figures[n] for n in ("scale_use", "noise", "disagreement"))
    if np.isnan(noise):
        return "gave every product the same score on every attribute"
    where = "around the panel's scores" if np.isnan(apart) else "between repeats"
    words = {
        "reversed": "ranks the products the opposite way to the panel, so check the scale",
        "misses": "shows hardly any of the differences that the panel finds",
        "narrow": f"separates the products only {scale_use:.0%} as much as the panel does",
        "noisy": f"scatters {noise:.2f} times as much as a typical panelist {where}",
        "disagrees": f"departs from the panel {apart:.2f} times as much as a typical panelist, "
        "the same way on each repeat",
    }
    why = " and ".join(words[cause] for cause in causes(figures, limits))
    missed = [row["attribute"] for row in problems if row["problem"] == "misses"]
    return f"{why}, and misses {listed(missed)}" if missed and scale_use > _HARDLY_ANY else why
