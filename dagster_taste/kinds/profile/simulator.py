"""Simulated profiling studies."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from scipy.special import ndtri

from dagster_taste.analyses.profiling.settings import ProfileSettings
from dagster_taste.errors import UsageError
from dagster_taste.planning.serving import williams
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.stats.intervals import typical
from dagster_taste.stats.repeated import person_sums
from dagster_taste.tables.records import SCORES

Fault = Literal["narrow", "noisy", "random", "reversed", "wide", "small", "low", "blind"]

NARROW_SCALE_USE = 0.3
NOISY_FACTOR = 2.2
RANGES = {"wide": 1.6, "small": 0.55}
LOW_LEVEL, PERCEIVING_SHARE, OFF_NOTE_SHARE = -1.5, 0.6, 5 / 12
_TAIL_DEGREES = 5
SERVING = ["panelist", "session", "replicate", "position", "product"]


@dataclass(frozen=True)
class Variation:
    """Standard deviations: the first six in tenths of the scale's range, the rest relative."""

    product: float = 1.0
    noise: float = 1.0
    disagreement: float = 0.5
    level: float = 0.7
    sitting: float = 0.2
    order: float = 0.2
    scale_use: float = 0.2
    log_noise: float = 0.2
    per_attribute: float = 0.1
    range: float = 0.0
    """Of the log of a factor on signal and error alike: once per person, and once per series."""


@dataclass(frozen=True)
class Breaks:
    """Ways in which real scores depart from the model."""

    whole_numbers: bool = False
    heavy_tails: bool = False
    correlation: float = 0.0
    dropped: float = 0.0
    clipped: bool = False
    middle: float = 5.0
    """Where scores centre, in tenths of the scale's range."""
    off_notes: int = 0
    """The last attributes lie about zero, and only some people perceive each."""


REALISTIC = Breaks(whole_numbers=True, heavy_tails=True, correlation=0.3)
ROUGH_VARIATION = Variation(scale_use=0.1, log_noise=0.1, range=0.15)


def complete_design(panelists: list[str], products: list[str], replicates: int) -> pl.DataFrame:
    """Everyone tastes everything once a session, in Williams orders."""
    orders = williams(len(products))
    return pl.DataFrame(
        [
            (panelist, str(session + 1), str(session + 1), position, products[product])
            for session in range(replicates)
            for j, panelist in enumerate(panelists)
            for position, product in enumerate(
                orders[(j + session * (len(panelists) + 1)) % len(orders)], 1
            )
        ],
        schema=SERVING,
        orient="row",
    )


def sized_design(panelists: int, products: int, replicates: int) -> pl.DataFrame:
    return complete_design(numbered("P", panelists), numbered("Product ", products), replicates)


def simulate_profile(
    design: pl.DataFrame,
    attributes: list[str],
    seed: int,
    *,
    variation: Variation = Variation(),
    breaks: Breaks = Breaks(),
    faults: tuple[Fault, ...] = (),
    scale: tuple[float, float] = (0, 10),
    effects: np.ndarray | None = None,
    traits: pl.DataFrame | None = None,
) -> Simulated:
    """Scores for each serving of `design`. Each fault goes to another panelist, drawn by lot.

    `effects` (products × attributes, in score units) and `traits` (panelist, scale_use, noise, and
    perhaps range) fix what would otherwise be drawn. Products and panelists are in sorted order.
    """
    rng = np.random.default_rng(seed)
    design = design.select(SERVING).unique().sort(SERVING)
    panelists, j = np.unique(design["panelist"].to_numpy(), return_inverse=True)
    products, p = np.unique(design["product"].to_numpy(), return_inverse=True)
    position = np.unique(design["position"].fill_null(0).to_numpy(), return_inverse=True)[1]
    sitting = design.select(pl.struct("panelist", "session").rle_id()).to_series().to_numpy()
    if len(faults) > len(panelists):
        raise UsageError(f"{len(faults)} faults need at least as many panelists.")
    tenth, count = (scale[1] - scale[0]) / 10, len(attributes)
    # What only rough panels need has a stream of its own, so that it leaves other draws alone.
    rough, off_note = rng.spawn(1)[0], np.arange(count) >= count - breaks.off_notes

    def normal(sd: float, *shape: int) -> np.ndarray:
        return rng.normal(0, sd, (*shape, count))

    if effects is None:
        effects = normal(tenth * variation.product, len(products))
        effects[:, off_note] = 0
        for tainted in np.flatnonzero(off_note)[: round(0.6 * off_note.sum())]:
            effects[rough.integers(len(products)), tainted] = tenth * rough.uniform(3, 5)
    effects = effects - effects.mean(axis=0) * ~off_note
    order = normal(tenth * variation.order, position.max() + 1)
    order -= order.mean(axis=0)
    strongest = int((effects.std(axis=0) * ~off_note).argmax())

    fault = np.full(len(panelists), "", dtype=object)
    fault[rng.choice(len(panelists), len(faults), replace=False)] = faults
    scale_use, noise, own_range = _traits(panelists, fault, variation, traits, rng)
    slope = scale_use[:, None] + normal(variation.per_attribute, len(panelists))
    slope[fault == "reversed", strongest] *= -1
    series_noise = noise[:, None] * np.exp(normal(variation.per_attribute, len(panelists)))

    slope[fault == "blind", strongest] = 0
    perceives = ~off_note | (rough.random(slope.shape) < PERCEIVING_SHARE)
    own_range *= rough.lognormal(0, variation.range, len(panelists))
    extent = (own_range[:, None] * rough.lognormal(0, variation.range, slope.shape))[j]
    middle = (
        np.where(perceives, breaks.middle * ~off_note, LOW_LEVEL)
        + LOW_LEVEL * (fault == "low")[:, None]
    )

    level = scale[0] + tenth * middle[j] + normal(tenth * variation.level, len(panelists))[j]
    level += normal(tenth * variation.sitting, sitting.max() + 1)[sitting]
    signal = (slope * perceives)[j] * (effects[p] + order[position])
    signal += normal(tenth * variation.disagreement, len(panelists), len(products))[j, p]
    expected, scatter = level + extent * signal, extent * tenth * variation.noise * series_noise[j]
    score = expected + scatter * _errors(len(j), count, breaks, rng)
    at_random = (fault == "random")[j]
    score[at_random] = rng.uniform(*scale, (at_random.sum(), count))

    # Unless it is told to clip, the scale has no ends, so that the model holds exactly.
    bounded = breaks.whole_numbers or breaks.clipped
    ends = scale if bounded else (-np.inf, np.inf)
    score = np.clip(score.round(0 if breaks.whole_numbers else 2), *ends)
    mean = square = np.zeros(score.shape)
    for z in ndtri(np.arange(0.5, 50) / 50):
        repeat = np.clip(expected + z * scatter, *ends)
        mean, square = mean + repeat / 50, square + repeat**2 / 50
    endless = np.where(at_random[:, None], sum(scale) / 2, mean)
    variance = np.where(at_random[:, None], np.ptp(scale) ** 2 / 12, square - mean**2)
    variance += 1 / 12 if breaks.whole_numbers else 0

    cells = design[np.repeat(np.arange(len(j)), count)].with_columns(
        attribute=pl.Series(attributes * len(j)), score=score.ravel() + 0.0
    )
    kept = np.repeat(rng.random(len(j)) >= breaks.dropped, count)
    # The truth is stated as the model states it: relative to this panel.
    effects = (effects - effects.mean(axis=0)) * np.mean(scale_use * own_range)
    means = np.array([endless[p == each].mean(axis=0) for each in range(len(products))])
    effects = np.where(off_note, means - means.mean(axis=0), effects)
    truth = {
        "panelists": pl.DataFrame(
            {
                "panelist": panelists.tolist(),
                **_as_written(endless, variance, effects[p], j, sitting),
                "fault": [each or None for each in fault],
                **{
                    name: [attributes[strongest] if f == name else None for f in fault]
                    for name in ("reversed", "blind")
                },
                "unperceived": [np.array(attributes)[~own].tolist() for own in perceives],
            },
            schema_overrides=dict.fromkeys(("fault", "reversed", "blind"), pl.String)
            | {"unperceived": pl.List(pl.String)},
        ),
        "products": pl.DataFrame(
            {
                "attribute": attributes * len(products),
                "product": np.repeat(products, count).tolist(),
                "effect": effects.ravel(),
                "mean": means.ravel(),
            }
        ),
    }
    settings = (
        ProfileSettings(kind="profile", scale=scale)
        if bounded
        else ProfileSettings(kind="profile", margin=tenth / 2)
    )
    return Simulated(settings, SCORES.frame(cells.filter(kept)), truth)


def _as_written(
    expected: np.ndarray,
    variance: np.ndarray,
    pattern: np.ndarray,
    panelist: np.ndarray,
    sitting: np.ndarray,
) -> dict[str, np.ndarray]:
    """Each person's slope on the true pattern, their noise, and the slope over all their error.

    The first three are servings × attributes, and describe the scores as they would be written.
    """
    y, x = (
        v - (person_sums(sitting, v) / np.bincount(sitting)[:, None])[sitting]
        for v in (expected, pattern)
    )
    unit2 = np.mean((y - x) ** 2 + variance, axis=0) + 1e-9

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(panelist, np.mean(values / unit2, axis=1)) / np.bincount(panelist)

    # Where no products differ, everybody's slope counts as 1.
    slope = (mean(x * y) + 1e-9) / (mean(x * x) + 1e-9)
    ratio = slope / np.sqrt(mean((y - slope[panelist, None] * x) ** 2 + variance))
    sds = np.sqrt(person_sums(panelist, variance) / np.bincount(panelist)[:, None]) + 1e-9
    return {
        "discrimination": ratio / typical(ratio[None]),
        "scale_use": slope / slope.mean(),
        "noise": np.mean(sds / np.median(sds, axis=0), axis=1),
    }


def _traits(
    panelists: np.ndarray,
    fault: np.ndarray,
    variation: Variation,
    given: pl.DataFrame | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    own_range = np.array([RANGES.get(each, 1.0) for each in fault])
    scale_use = rng.normal(1, variation.scale_use, len(panelists))
    noise = rng.lognormal(0, variation.log_noise, len(panelists))
    if given is not None:
        present = given.filter(pl.col("panelist").is_in(panelists.tolist())).sort("panelist")
        scale_use, noise = (np.array(present[name]) for name in ("scale_use", "noise"))
        own_range *= np.array(present.get_column("range", default=1.0))
    scale_use[fault == "narrow"] = NARROW_SCALE_USE
    scale_use[fault == "random"] = 0
    noise[fault == "noisy"] *= NOISY_FACTOR
    return scale_use, noise, own_range


def _errors(servings: int, attributes: int, breaks: Breaks, rng: np.random.Generator) -> np.ndarray:
    """With variance 1. Correlation comes from a part that a serving's attributes share."""

    def draw(*shape: int) -> np.ndarray:
        if breaks.heavy_tails:
            return rng.standard_t(_TAIL_DEGREES, shape) * np.sqrt(1 - 2 / _TAIL_DEGREES)
        return rng.standard_normal(shape)

    shared, own = np.sqrt([breaks.correlation, 1 - breaks.correlation])
    return shared * draw(servings, 1) + own * draw(servings, attributes)
