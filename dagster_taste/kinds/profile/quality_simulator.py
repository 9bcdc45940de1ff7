"""Simulated profiles of a quality lab: a round of spiked samples, and a storage test."""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from dagster_taste.analyses.profiling.settings import ProfileSettings
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.settings import Columns
from dagster_taste.tables.records import SCORES

DEFECTS = ["Burnt", "Cardboard", "Mouldy", "Rancid", "Smoky", "Soapy"]


def simulate_spikes(
    panelists: Mapping[str, tuple[float, float]],
    sittings: int,
    seed: int,
    confused: str | None = None,
) -> Simulated:
    """Each panelist has a true hit rate and false-alarm rate. One may take Burnt for Smoky."""
    rng, rows = np.random.default_rng(seed), []
    samples = [*DEFECTS, *[None] * 4]
    for who, (hit_rate, false_alarm_rate) in panelists.items():
        for sitting in range(1, sittings + 1):
            for position, index in enumerate(rng.permutation(len(samples)), 1):
                defect = samples[index]
                named = defect or str(rng.choice(DEFECTS))
                named = "Smoky" if (who, defect) == (confused, "Burnt") else named
                marked = rng.random() < (hit_rate if defect else false_alarm_rate)
                strength = marked * int(rng.integers(1, 4) if defect else 1)
                serving = {
                    "panelist": who,
                    "session": str(sitting),
                    "replicate": str(
                        sitting if defect else 4 * (sitting - 1) + index - len(DEFECTS) + 1
                    ),
                    "position": position,
                    "product": f"{defect} spike" if defect else "Plain",
                }
                rows += [
                    serving | {"attribute": a, "score": strength * (a == named)} for a in DEFECTS
                ]
    settings = ProfileSettings(
        kind="profile", scale=(0, 3), control="Plain", spikes={f"{d} spike": d for d in DEFECTS}
    )
    truth = pl.DataFrame(
        [(who, *rates) for who, rates in panelists.items()],
        ["panelist", "hit_rate", "false_alarm_rate"],
        orient="row",
    )
    return Simulated(settings, SCORES.frame(rows), {"panelists": truth}, {"replicate": None})


def simulate_storage(
    changes: Mapping[str, Mapping[str, Callable[[float], float]]],
    days: list[float],
    panelists: int,
    seed: int,
    margin: float = 1.0,
    noise: float = 1.0,
) -> Simulated:
    """`changes` gives the true change at an age, by product and attribute. A day is a sitting."""
    rng, rows = np.random.default_rng(seed), []
    attributes = list(dict.fromkeys(name for own in changes.values() for name in own))
    for who in numbered("P", panelists):
        level, sensitivity = (
            rng.normal(5, 0.7, len(attributes)),
            rng.normal(1, 0.25, len(attributes)),
        )
        for day in days:
            sitting = rng.normal(level, 0.2)
            for position, product in enumerate(map(str, rng.permutation(list(changes))), 1):
                change = [changes[product].get(name, lambda _: 0.0)(day) for name in attributes]
                scores = np.clip(rng.normal(sitting + sensitivity * change, noise), 0, 10).round(1)
                serving = {
                    "panelist": who,
                    "session": f"{day:g}",
                    "replicate": "1",
                    "position": position,
                    "product": product,
                    "time": day,
                }
                rows += [
                    serving | {"attribute": a, "score": x}
                    for a, x in zip(attributes, scores, strict=True)
                ]
    ages = np.linspace(days[0], days[-1], 2001)
    lives = {
        product: next(
            (float(t) for t in ages if any(abs(f(t) - f(days[0])) > margin for f in own.values())),
            None,
        )
        for product, own in changes.items()
    }
    truth = pl.DataFrame(
        {"product": list(lives), "shelf_life": pl.Series(list(lives.values()), dtype=pl.Float64)}
    )
    settings = ProfileSettings(
        kind="profile", scale=(0, 10), margin=margin, columns=Columns(time="Day")
    )
    return Simulated(settings, SCORES.frame(rows), {"products": truth}, {"time": "Day"})
