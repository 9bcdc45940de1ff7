"""Coverage and false differences in consumer tests and rankings, also where tastes are divided."""

from functools import partial

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.kinds.consumer.simulator import simulate_consumers
from dagster_taste.kinds.ranking.simulator import simulate_rankings
from dagster_taste.planning.simulated import numbered

# People, products, how many each tastes, and the pull of two camps.
DESIGNS = {
    "100 people, 6 products": (100, 6, 6, 0.0),
    "25 people, 4 products": (25, 4, 4, 0.0),
    "120 people, 3 of 8 each": (120, 8, 3, 0.0),
    "100 people in two mild camps": (100, 6, 6, 0.8),
    "100 people in two strong camps": (100, 6, 6, 2.0),
}


def pairs(kind: str, design: str, sd: float, seed: int) -> pl.DataFrame:
    people, products, tasted, camps = DESIGNS[design]
    effects = np.random.default_rng([seed, 1]).normal(0, sd, products)
    # Two camps of equal size about the middle of the scale leave the means equal.
    true = dict(zip(numbered("S", products), 5 + effects, strict=True))
    if kind == "ranking":
        study = simulate_rankings(true, people, seed, ranked=tasted, camps=camps)
        truth = study.truth["pairs"].rename({"share": "true"})
    else:
        study = simulate_consumers(true, people, seed, tasted=tasted, camps=camps, jar=0, ticks=0)
        means = study.truth["products"]
        truth = means.join(means, how="cross").select(
            product_a="product",
            product_b="product_right",
            true=pl.col("liking") - pl.col("liking_right"),
        )
    return published(study.study())["product_differences"].join(
        truth, on=["product_a", "product_b"]
    )


if __name__ == "__main__":
    chosen = options(__doc__, ["consumer", "ranking"], runs=200)
    for kind in chosen.only:
        rows = []
        for design in DESIGNS:
            real, null = (
                pl.concat(over_seeds(partial(pairs, kind, design, sd), chosen.seeds, design))
                for sd in (0.5, 0)
            )
            rows.append(
                [
                    design,
                    share(real, pl.col("true").is_between("lo", "hi")),
                    share(null, pl.col("verdict") == "different"),
                ]
            )
        show(kind, ["Design", "Intervals cover", "`different` when none is"], rows)
