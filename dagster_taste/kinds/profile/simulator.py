"""Simulated profiling studies."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from dagster_taste.errors import UsageError
from dagster_taste.planning.serving import williams
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.stats.intervals import typical
from dagster_taste.tables.records import SCORES
from .settings import ProfileSettings

Fault = Literal["narrow", "noisy", "random", "reversed"]

NARROW_SCALE_USE = 0.3
NOISY_FACTOR = 2.2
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


@dataclass(frozen=True)
class Breaks:
    """Ways in which real scores depart from the model."""

    whole_numbers: bool = False
    heavy_tails: bool = False
    correlation: float = 0.0
    dropped: float = 0.0


REALISTIC = Breaks(whole_numbers=True, heavy_tails=True, correlation=0.3)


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

    `effects` (products × attributes, in score units) and `traits` (panelist, scale_use, noise)
    fix what would otherwise be drawn. Products and panelists are in sorted order.
    """
    rng = np.random.default_rng(seed)
    design = design.select(SERVING).unique().sort(SERVING)
    panelists, j = np.unique(design["panelist"].to_numpy(), return_inverse=True)
    products, p = np.unique(design["product"].to_numpy(), return_inverse=True)
    position = np.unique(design["position"].fill_null(0).to_numpy(), return_inverse=True)[1]
    sitting = design.select(pl.struct("panelist", "session").rle_id()).to_series().to_numpy()
    if len(faults) > len(panelists):
        raise UsageError(f"{len(faults)} faults need at least as many panelists.")
    tenth, middle, count = (scale[1] - scale[0]) / 10, sum(scale) / 2, len(attributes)

    def normal(sd: float, *shape: int) -> np.ndarray:
        return rng.normal(0, sd, (*shape, count))

    if effects is None:
        effects = normal(tenth * variation.product, len(products))
    effects = effects - effects.mean(axis=0)
    order = normal(tenth * variation.order, position.max() + 1)
    order -= order.mean(axis=0)
    strongest = int(effects.std(axis=0).argmax())

    fault = np.full(len(panelists), "", dtype=object)
    fault[rng.choice(len(panelists), len(faults), replace=False)] = faults
    scale_use, noise = _traits(panelists, fault, variation, traits, rng)
    slope = scale_use[:, None] + normal(variation.per_attribute, len(panelists))
    slope[fault == "reversed", strongest] *= -1
    series_noise = noise[:, None] * np.exp(normal(variation.per_attribute, len(panelists)))

    score = (
        middle
        + normal(tenth * variation.level, len(panelists))[j]
        + normal(tenth * variation.sitting, sitting.max() + 1)[sitting]
        + slope[j] * (effects[p] + order[position])
        + normal(tenth * variation.disagreement, len(panelists), len(products))[j, p]
        + tenth * variation.noise * series_noise[j] * _errors(len(j), count, breaks, rng)
    )
    at_random = (fault == "random")[j]
    score[at_random] = rng.uniform(*scale, (at_random.sum(), count))
    noise[fault == "random"] = 10 / np.sqrt(12) / variation.noise
    # Unless scores are whole numbers the scale has no ends, so that the model holds exactly.
    score = np.clip(score.round(), *scale) if breaks.whole_numbers else score.round(2)

    cells = design[np.repeat(np.arange(len(j)), count)].with_columns(
        attribute=pl.Series(attributes * len(j)), score=score.ravel() + 0.0
    )
    kept = np.repeat(rng.random(len(j)) >= breaks.dropped, count)
    # The truth is stated as the model states it: relative to this panel.
    effects = effects * scale_use.mean()
    truth = {
        "panelists": pl.DataFrame(
            {
                "panelist": panelists.tolist(),
                "scale_use": scale_use / scale_use.mean(),
                "noise": noise / typical(noise[None]),
                "fault": [each or None for each in fault],
                "reversed": [attributes[strongest] if f == "reversed" else None for f in fault],
            },
            schema_overrides={"fault": pl.String, "reversed": pl.String},
        ),
        "products": pl.DataFrame(
            {
                "attribute": attributes * len(products),
                "product": np.repeat(products, count).tolist(),
                "effect": effects.ravel(),
                "mean": middle + effects.ravel(),
            }
        ),
    }
    settings = (
        ProfileSettings(kind="profile", scale=scale)
        if breaks.whole_numbers
        else ProfileSettings(kind="profile", margin=tenth / 2)
    )
    return Simulated(settings, SCORES.frame(cells.filter(kept)), truth)


def _traits(
    panelists: np.ndarray,
    fault: np.ndarray,
    variation: Variation,
    given: pl.DataFrame | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    scale_use = rng.normal(1, variation.scale_use, len(panelists))
    noise = rng.lognormal(0, variation.log_noise, len(panelists))
    if given is not None:
        present = given.filter(pl.col("panelist").is_in(panelists.tolist())).sort("panelist")
        scale_use, noise = (np.array(present[name]) for name in ("scale_use", "noise"))
    scale_use[fault == "narrow"] = NARROW_SCALE_USE
    scale_use[fault == "random"] = 0
    noise[fault == "noisy"] *= NOISY_FACTOR
    return scale_use, noise


def _errors(servings: int, attributes: int, breaks: Breaks, rng: np.random.Generator) -> np.ndarray:
    """With variance 1. Correlation comes from a part that a serving's attributes share."""

    def draw(*shape: int) -> np.ndarray:
        if breaks.heavy_tails:
            return rng.standard_t(_TAIL_DEGREES, shape) * np.sqrt(1 - 2 / _TAIL_DEGREES)
        return rng.standard_normal(shape)

    shared, own = np.sqrt([breaks.correlation, 1 - breaks.correlation])
    return shared * draw(servings, 1) + own * draw(servings, attributes)
