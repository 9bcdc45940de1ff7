"""A panelist's verdict, and its reasons in sentences that a panel leader can read aloud."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dagster_taste.quality.settings import Limits
from dagster_taste.study import listed
from .problems import Trouble
from .series_posterior import BACKWARDS

# In independent comparisons between servings, over all attributes.
ENOUGH_TO_CLEAR = 10
ENOUGH_TO_CALL_FLAT = 5
# A flag takes this many missed attributes, and this share of those on which products differ.
_SEVERAL, _SEVERAL_SHARE = 3, 1 / 3
# Scale use and noise that are both off by this factor, the same way, show a wide or small range.
_OFF_RANGE = 1.2


@dataclass(frozen=True)
class Standard:
    """What the panel as a whole sets."""

    scale_use: np.ndarray
    """Draws of a typical panelist's. Poor panelists do not drag it down, as they do the mean."""
    sizes: np.ndarray
    """In margins: how far apart products usually lie, and a typical noise and disagreement."""
    telling_attributes: int


@dataclass(frozen=True)
class Evidence:
    """The first four are draws of the published columns; NaN where they could not be estimated."""

    discrimination: np.ndarray
    scale_use: np.ndarray
    noise: np.ndarray
    disagreement: np.ndarray
    standard: Standard
    troubles: Sequence[Trouble]
    comparisons: int
    flat_liner: bool


def verdict(evidence: Evidence, limits: Limits) -> tuple[str, str | None]:
    if evidence.flat_liner:
        return "flag", (
            "Gave every product the same score on every attribute, so their accuracy cannot be "
            "measured."
        )
    concerns = sorted(_concerns(evidence, limits), key=lambda concern: concern[0])
    reasons = " ".join(text[0].upper() + text[1:] for _, text in concerns) or None
    if concerns and concerns[0][0] == "flag":
        return "flag", reasons
    if not concerns and (evidence.comparisons < ENOUGH_TO_CLEAR or np.isnan(evidence.noise[0])):
        return "unknown", "Has too few scores that tell the products apart to be judged."
    return "watch" if concerns else "ok", reasons


def _concerns(evidence: Evidence, limits: Limits) -> Iterator[tuple[str, str]]:
    """Each concern's verdict, and its sentence."""
    if evidence.scale_use.mean() < BACKWARDS:
        yield "flag", "ranks the products the opposite way to the panel; check the scale."
        return
    yield from _overall(evidence, limits)
    missed = [t for t in evidence.troubles if t.problem == "misses" and not t.excused]
    # The expected number, so that a few bare possibilities do not add up to a flag.
    enough = max(_SEVERAL, _SEVERAL_SHARE * evidence.standard.telling_attributes)
    several = round(sum(t.probability for t in missed)) >= enough
    sentences = {
        "reversed": (True, "scores {} backwards: high where the panel scores low."),
        "misses": (several, "misses the differences that the panel finds in {}."),
    }
    for problem, (grave, sentence) in sentences.items():
        own = [t for t in evidence.troubles if t.problem == problem]
        sure = [t.attribute for t in own if t.probability >= limits.flag_probability]
        if sure:
            yield "flag" if grave else "watch", sentence.format(listed(sure, len(sure)))
        if unsure := [t.attribute for t in own if t.attribute not in sure]:
            yield "watch", "possibly " + sentence.format(listed(unsure, len(unsure)))


class _Cause(NamedTuple):
    """One way to discriminate poorly. Its arrays are draws."""

    matters: np.ndarray
    past_limit: np.ndarray
    factor: np.ndarray
    """How many times it cuts discrimination."""
    words: str

    @property
    def holds(self) -> np.ndarray:
        return self.matters & self.past_limit


def _causes(evidence: Evidence, limits: Limits) -> list[_Cause]:
    """Narrow scale use, noise and disagreement. A ratio matters from half a margin."""
    scale_use, noise, disagreement = evidence.scale_use, evidence.noise, evidence.disagreement
    # The floor matters only in a split panel, whose median can be near zero.
    relative = scale_use / np.maximum(evidence.standard.scale_use, 0.5)
    gaps = np.broadcast_arrays(1 - relative, noise - 1, disagreement - 1)
    matters = np.array(gaps) * evidence.standard.sizes[:, None] > 0.5
    narrow = "does not follow the differences that the panel finds"
    if scale_use.mean() > 0.15:
        narrow = f"separates the products only {scale_use.mean():.0%} as much as the panel does"
    where = "around the panel's scores" if np.isnan(disagreement[0]) else "between repeats"
    noisy = f"scatters {noise.mean():.2f} times as much as a typical panelist {where}"
    apart = (
        f"departs from the panel {disagreement.mean():.2f} times as much as a typical panelist, "
        "the same way on each repeat"
    )
    return [
        _Cause(matters[0], relative < limits.scale_use, 1 / np.maximum(relative, 0.05), narrow),
        _Cause(matters[1], noise > limits.noise, noise, noisy),
        _Cause(matters[2], disagreement > limits.disagreement, np.sqrt(disagreement), apart),
    ]


def _overall(evidence: Evidence, limits: Limits) -> Iterator[tuple[str, str]]:
    """Discrimination decides, and scale use, noise and disagreement say why."""
    causes = narrow, noisy, apart = _causes(evidence, limits)
    shortfall = (1 - evidence.discrimination) / (1 - limits.discrimination)
    poor = (shortfall > 1) & (narrow.holds | apart.holds)
    # Noise blurs the discrimination of whoever has it, so a little less is asked of both.
    poor |= (shortfall > 0.8) & (noisy.holds.mean() > 0.5)
    # Where no product differs, more noise cannot be told from a wider range.
    telling = evidence.standard.telling_attributes > 0
    poor &= telling
    poor |= (shortfall > 2) & (narrow.matters | noisy.matters | apart.matters)
    certain = [cause.words for cause in causes if cause.holds.mean() >= limits.flag_probability]
    discrimination = evidence.discrimination.mean()
    if poor.mean() >= limits.watch_probability:
        factors = np.nan_to_num([np.median(cause.factor) for cause in causes])
        why = " and ".join(
            cause.words
            for cause, factor in zip(causes, factors, strict=True)
            if factor >= min(factors.max(), 1.25) or cause.words in certain
        )
        figure = f"discrimination {discrimination:.2f}, where 1 is typical"
        how = "poorly" if discrimination < limits.discrimination else "less well than others"
        text = f"tells the products apart {how} ({figure}): {why}."
        sure = poor.mean() >= limits.flag_probability
        yield ("flag", text) if sure else ("watch", f"possibly {text}")
    elif certain:
        scale_use, noise = evidence.scale_use.mean(), evidence.noise.mean()
        wide, small = min(scale_use, noise) > _OFF_RANGE, max(scale_use, noise) < 1 / _OFF_RANGE
        harmless = (
            f" That comes of using a {'wide' if wide else 'small'} range of the scale: they tell "
            "the products apart well enough."
        )
        excused = telling and (wide or small) and apart.words not in certain
        yield "watch", " and ".join(certain) + "." + harmless * bool(excused)
