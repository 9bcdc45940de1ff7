"""How often the profiling model is right, on simulated panels that break its assumptions."""

from functools import partial

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.kinds.profile.simulator import (
    REALISTIC,
    Variation,
    simulate_profile,
    sized_design,
)
from dagster_taste.planning.simulated import numbered

PRODUCTS, ATTRIBUTES, MARGIN = 6, 12, 0.5
FAULTS = ("narrow", "noisy", "random", "reversed")
HEADER = ["Measure", "Result"]


def scenario(name: str, seed: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The panelists and the pairs beside their truth, and the fit's diagnostics."""
    lone = np.zeros((PRODUCTS, ATTRIBUTES))
    lone[0, 0] = 1.5 * MARGIN
    settings = {
        "healthy": {},
        "faults": {"faults": FAULTS},
        "null": {"variation": Variation(product=0, disagreement=1.0)},
        "lone": {"effects": lone},
    }[name]
    design, attributes = sized_design(12, PRODUCTS, 2), numbered("A", ATTRIBUTES)
    simulated = simulate_profile(design, attributes, seed, breaks=REALISTIC, **settings)
    tables = published(simulated.study())
    panelists = (
        tables["panelist_performance"]
        .join(simulated.truth["panelists"], on="panelist", suffix="_true")
        .join(mam_slopes(simulated.rows), on="panelist")
    )
    pairs = tables["product_differences"]
    for side in "ab":
        effects = simulated.truth["products"].select(
            "attribute", **{f"product_{side}": "product", side: "effect"}
        )
        pairs = pairs.join(effects, on=["attribute", f"product_{side}"])
    return panelists, pairs.with_columns(true=pl.col("a") - pl.col("b")), tables["fit_diagnostics"]


def mam_slopes(scores: pl.DataFrame) -> pl.DataFrame:
    """The Mixed Assessor Model's slope of each series, averaged over attributes."""
    score = pl.col("score")
    x = score.mean().over("attribute", "product") - score.mean().over("attribute")
    slopes = (
        scores.with_columns(x=x)
        .group_by("panelist", "attribute")
        .agg(mam=(pl.col("x") * score).sum() / (pl.col("x") ** 2).sum())
    )
    return slopes.group_by("panelist").agg(pl.col("mam").mean())


def healthy_verdicts(panelists: pl.DataFrame) -> list[tuple[str, str]]:
    healthy, verdict = panelists.filter(pl.col("fault").is_null()), pl.col("verdict")
    return [
        ("Healthy panelists with `flag`", share(healthy, verdict == "flag")),
        ("Healthy panelists with `flag` or `watch`", share(healthy, verdict != "ok")),
    ]


def recovery(panelists: pl.DataFrame, pairs: pl.DataFrame) -> list[tuple[str, str]]:
    def figure(expression: pl.Expr) -> str:
        return f"{panelists.select(expression).item():.3f}"

    def rmse(column: str) -> str:
        return figure(((pl.col(column) - pl.col("scale_use_true")) ** 2).mean().sqrt())

    def covered(measure: str) -> str:
        true = pl.col(f"{measure}_true")
        return share(panelists, true.is_between(f"{measure}_lo", f"{measure}_hi"))

    log_noise = pl.corr(pl.col("noise").log(), pl.col("noise_true").log())
    return [
        ("Correlation with true scale use", figure(pl.corr("scale_use", "scale_use_true"))),
        ("Correlation with true log noise", figure(log_noise)),
        ("Scale-use RMSE; that of the mean MAM slope", f"{rmse('scale_use')}; {rmse('mam')}"),
        ("Coverage: product differences", share(pairs, pl.col("true").is_between("lo", "hi"))),
        ("Coverage: scale use", covered("scale_use")),
        ("Coverage: noise", covered("noise")),
    ]


def figures(name: str, panelists: pl.DataFrame, pairs: pl.DataFrame) -> list[tuple[str, str]]:
    verdict = pl.col("verdict")
    if name == "null":
        rows = [("Pairs called `different`", share(pairs, verdict == "different"))]
    elif name == "lone":
        changed = pairs.filter(pl.col("true") != 0)
        rows = [("Changed pairs called `similar`", share(changed, verdict == "similar"))]
    else:
        rows = recovery(panelists, pairs)
    if name == "faults":
        rows += [
            (f"Flagged: {fault}", share(panelists.filter(fault=fault), verdict == "flag"))
            for fault in FAULTS
        ]
    return rows + healthy_verdicts(panelists)


if __name__ == "__main__":
    chosen = options(__doc__, ["healthy", "faults", "null", "lone"], runs=40)
    for name in chosen.only:
        runs = over_seeds(partial(scenario, name), chosen.seeds, name)
        panelists, pairs, fits = (pl.concat(frames) for frames in zip(*runs, strict=True))
        retried = ("Fits that needed a retry", share(fits, pl.col("attempts") > 1))
        show(name, HEADER, [*figures(name, panelists, pairs), retried])
