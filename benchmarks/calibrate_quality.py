"""How often decisions on lots, shelf lives and qualifications are right. None needs the sampler."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.analyses.qualification import Qualification
from dagster_taste.analyses.shelf_life import ShelfLife
from dagster_taste.kinds.difference_from_control.simulator import simulate_lots
from dagster_taste.kinds.profile.quality_simulator import simulate_spikes, simulate_storage
from dagster_taste.studies.fitting import fit

OFFSETS = {"good": 0.0, "1 margin off": 1.0, "1.5 margins off": 1.5, "2 margins off": 2.0}
DAYS = [0, 7, 14, 28, 56]
# Attributes, the margin, and whether a control is served at every age.
STORAGE = [(1, 1.0, False), (8, 1.0, False), (8, 0.5, False), (8, 1.0, True), (8, 0.5, True)]
SHAPES = {
    "steady": lambda size, day: size * day / 56,
    "late": lambda size, day: size * (day / 56) ** 2.5,
    "early": lambda size, day: size * (1 - np.exp(-day / 15)),
    "sudden": lambda size, day: size / (1 + np.exp((35 - day) / 4)),
    "none": lambda size, day: 0.0,
}
RATES = {
    "sound": (0.85, 0.1),
    "at the marks": (0.7, 0.3),
    "misses": (0.5, 0.1),
    "alarmist": (0.85, 0.5),
}


def lots(together: bool, seed: int) -> pl.DataFrame:
    groups = [OFFSETS] if together else [{name: offset} for name, offset in OFFSETS.items()]
    studies = (simulate_lots(own, 10, 4 * seed + n).study() for n, own in enumerate(groups))
    return pl.concat(published(study)["lot_decisions"] for study in studies)


def storage(attributes: int, margin: float, control: bool, seed: int) -> pl.DataFrame:
    """Each product changes on one attribute by up to 3 points, and on another by half as much."""
    rng, still = np.random.default_rng(seed), partial(SHAPES["none"], 0)
    changes = {}
    for name, shape in SHAPES.items():
        size = rng.uniform(0.5, 3) * rng.choice([-1, 1])
        own = [partial(shape, size), partial(shape, size / 2), *[still] * attributes]
        changes[name] = {f"A{n}": change for n, change in enumerate(own[:attributes])}
    if control:
        changes["Frozen"] = {}
    study = simulate_storage(changes, DAYS, 10, seed, margin)
    settings = study.settings.model_copy(update={"control": "Frozen" if control else None})
    tables = fit(replace(study.study(), settings=settings), [ShelfLife()]).tables
    trends = tables["product_trends"].filter(pl.col("time") > 0)
    true = [
        changes[p][a](t) - changes[p][a](0)
        for p, a, t in trends.select("product", "attribute", "time").rows()
    ]
    covered = (
        trends.with_columns(true=np.array(true))
        .group_by("product")
        .agg(trend=pl.col("true").is_between("lo", "hi").mean())
    )
    lives = (
        tables["shelf_life"].join(study.truth["products"], on="product").join(covered, on="product")
    )
    return lives.with_columns(pl.col("estimate", "lo", "hi", "shelf_life").fill_null(np.inf))


def qualification(seed: int) -> pl.DataFrame:
    return fit(simulate_spikes(RATES, 4, seed).study(), [Qualification()]).tables[
        "panelist_qualification"
    ]


def shares(rows: pl.DataFrame, by: str, column: str, values: list[str]) -> list[list[str]]:
    return [
        [name, *(share(own, pl.col(column) == value) for value in values)]
        for (name,), own in rows.sort(by).group_by(by, maintain_order=True)
    ]


if __name__ == "__main__":
    chosen = options(__doc__, ["lots", "storage", "qualification"], runs=1000)
    if "lots" in chosen.only:
        for title, together in (("One lot a day", False), ("Four lots a day", True)):
            rows, words = (
                pl.concat(over_seeds(partial(lots, together), chosen.seeds, title)),
                ["accept", "retest", "reject"],
            )
            show(title, ["Lot", *words], shares(rows, "product", "decision", words))
    if "storage" in chosen.only:
        covers = pl.col("shelf_life").is_between("lo", "hi")
        for attributes, margin, control in STORAGE:
            title = f"Shelf life: {attributes} attributes, margin {margin:g}"
            title += ", from a control" if control else ""
            rows = pl.concat(
                over_seeds(
                    partial(storage, attributes, margin, control),
                    chosen.seeds[: max(chosen.runs // 5, 1)],
                    title,
                )
            )
            figures = [
                [
                    name,
                    share(own, covers),
                    share(own, pl.col("lo") > pl.col("shelf_life")),
                    f"{own['trend'].mean():.1%}",
                ]
                for name, own in [*((n, rows.filter(product=n)) for n in SHAPES), ("all", rows)]
            ]
            show(
                title,
                ["Change", "Interval covers", "Interval is too late", "Trend covered"],
                figures,
            )
    if "qualification" in chosen.only:
        rows, words = (
            pl.concat(over_seeds(qualification, chosen.seeds, "qualification")),
            ["qualified", "borderline", "not qualified"],
        )
        show(
            "24 spikes and 16 controls",
            ["Taster", *words],
            shares(rows, "panelist", "verdict", words),
        )
