"""A panelist's verdict, and its reasons in sentences that a panel leader can read aloud."""

from dataclasses import dataclass

import numpy as np

from dagster_taste.study import listed
from ..settings import Limits
from .series_posterior import BACKWARDS

# In independent comparisons between servings, over all attributes.
ENOUGH_TO_CLEAR = 10
ENOUGH_TO_CALL_FLAT = 5


@dataclass(frozen=True)
class Evidence:
    """Draws relative to the panel; NaN where they could not be estimated."""

    scale_use: np.ndarray
    typical_scale_use: np.ndarray
    """Poor panelists do not drag this down, as they do the panel's mean."""
    noise: np.ndarray
    disagreement: np.ndarray
    p_reversed: dict[str, float]
    comparisons: int
    flat_liner: bool


def verdict(evidence: Evidence, limits: Limits) -> tuple[str, str | None]:
    if evidence.flat_liner:
        return "flag", (
            "Gave every product the same score on every attribute, so their accuracy cannot be "
            "measured."
        )
    concerns = _concerns(evidence, limits)
    clear = [
        text.capitalize()[0] + text[1:] for p, text in concerns if p >= limits.flag_probability
    ]
    possible = [
        f"Possibly {text}"
        for p, text in concerns
        if limits.watch_probability <= p < limits.flag_probability
    ]
    if clear:
        return "flag", " ".join(clear + possible)
    if evidence.comparisons < ENOUGH_TO_CLEAR or np.isnan(evidence.noise[0]):
        return "unknown", "Has too few scores that tell the products apart to be judged."
    return ("watch", " ".join(possible)) if possible else ("ok", None)


def _concerns(evidence: Evidence, limits: Limits) -> list[tuple[float, str]]:
    """Each way to pass a limit, with its probability."""
    # The floor matters only in a split panel, whose median can be near zero.
    relative = evidence.scale_use / np.maximum(evidence.typical_scale_use, 0.5)
    scale_use, noise = relative.mean(), evidence.noise.mean()
    if scale_use < BACKWARDS:
        narrow = "ranks the products the opposite way to the panel; check the scale's direction."
    elif scale_use < 0.15:
        narrow = "does not follow the differences that the panel finds between the products."
    else:
        narrow = (
            f"separates the products only {scale_use:.0%} as much as a typical panelist "
            f"(the limit is {limits.scale_use:.0%})."
        )
    replicated = not np.isnan(evidence.disagreement[0])
    scatter = "between repeats of a product" if replicated else "around the panel's scores"
    concerns = [
        (np.mean(relative < limits.scale_use), narrow),
        (
            np.mean(evidence.noise > limits.noise),
            f"scatters {noise:.1f} times as much as a typical panelist {scatter} "
            f"(the limit is {limits.noise:g}).",
        ),
        (
            np.mean(evidence.disagreement > limits.disagreement),
            f"departs from the panel {evidence.disagreement.mean():.1f} times as much as a typical "
            f"panelist, the same way on each repeat (the limit is {limits.disagreement:g}).",
        ),
    ]
    if not scale_use < BACKWARDS:
        for low, high in [
            (limits.flag_probability, np.inf),
            (limits.watch_probability, limits.flag_probability),
        ]:
            if names := [name for name, p in evidence.p_reversed.items() if low <= p < high]:
                text = f"scores {listed(names)} backwards: high where the panel scores low."
                concerns.append((np.float64(low), text))
    return [(float(p), text) for p, text in concerns]
