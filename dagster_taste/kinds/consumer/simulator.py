"""Simulated consumer tests."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import expit

from dagster_taste.analyses.liking.settings import ConsumerSettings, Questions
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.tables.records import SCORES

_FIRST_SERVED, _POPULATION = 0.3, 20_000


def simulate_consumers(
    liking: Mapping[str, float],
    people: int,
    seed: int,
    *,
    tasted: int | None = None,
    noise: float = 1.4,
    camps: float = 0.0,
    jar: int | list[str] = 2,
    ticks: int | list[str] = 4,
) -> Simulated:
    """`liking` is each product's mean before answers are put on a scale of 1 to 9.

    With `camps`, half the people like some products that much more, and the rest less.
    """
    rng, products, count = np.random.default_rng(seed), list(liking), len(liking)
    means, sides = np.array(list(liking.values())), np.linspace(-1, 1, count)
    tasted = min(tasted or count, count)
    jars = numbered("JAR ", jar) if isinstance(jar, int) else jar
    terms = numbered("Term ", ticks) if isinstance(ticks, int) else ticks

    def liked(size: int, order: np.ndarray) -> np.ndarray:
        own = rng.normal(0, 0.8, (size, 1)) + rng.choice([-camps, camps], (size, 1)) * sides[order]
        first = _FIRST_SERVED * (np.arange(tasted) == 0)
        return np.clip(rng.normal(means[order] + own + first, noise).round(), 1, 9)

    def orders(size: int) -> np.ndarray:
        return rng.random((size, count)).argsort(axis=1)[:, :tasted]

    order = orders(people)
    answers = {"Liking": liked(people, order)}
    pleasure = answers["Liking"] - answers["Liking"].mean()
    for name in jars:
        # Those who like a product less are further from just right, on the side where it errs.
        away = rng.normal(np.clip(0.6 - 0.25 * pleasure, 0, None), 0.6)
        answers[name] = np.clip(3 + (rng.choice([-1, 1], count)[order] * away).round(), 1, 5)
    for name in terms:
        chance = expit(rng.normal(-0.7, 0.7, count)[order] + rng.normal(0, 0.3) * pleasure)
        answers[name] = (rng.random(chance.shape) < chance).astype(float)
    servings = pl.DataFrame(
        {
            "panelist": np.repeat(numbered("C", people), tasted),
            "session": "1",
            "replicate": "1",
            "position": np.tile(np.arange(1, tasted + 1), people),
            "product": np.array(products)[order.ravel()],
        }
    )
    rows = pl.concat(
        servings.with_columns(attribute=pl.lit(name), score=x.ravel())
        for name, x in answers.items()
    )
    market = orders(_POPULATION)
    true = np.bincount(market.ravel(), liked(_POPULATION, market).ravel()) / np.bincount(
        market.ravel()
    )
    questions = Questions(liking=["Liking"], jar=jars, cata=terms)
    scales = dict.fromkeys(questions.jar, (1.0, 5.0)) | dict.fromkeys(questions.cata, (0.0, 1.0))
    settings = ConsumerSettings(kind="consumer", scale=(1, 9), scales=scales, questions=questions)
    truth = {"products": pl.DataFrame({"product": products, "liking": true})}
    return Simulated(settings, SCORES.frame(rows), truth, {"session": None, "replicate": None})
