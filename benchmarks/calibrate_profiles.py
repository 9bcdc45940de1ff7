"""How often the profiling model is right, on simulated panels that break its assumptions."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.kinds.profile.simulator import (
    REALISTIC,
    ROUGH_VARIATION,
    Breaks,
    Variation,
    simulate_profile,
    sized_design,
)
from dagster_taste.planning.simulated import Simulated, numbered

PRODUCTS, ATTRIBUTES, MARGIN = 6, 12, 0.5
SCENARIOS = {
    "healthy": {},
    "faults": {"faults": ("narrow", "noisy", "random", "reversed")},
    "null": {"variation": Variation(product=0, disagreement=1.0)},
    "lone": {},
    "ranges": {"faults": ("wide", "small", "blind")},
    "floor": {"faults": ("low",), "breaks": replace(REALISTIC, middle=1.4)},
    "rough": {
        "faults": ("wide", "small", "low", "blind"),
        "breaks": Breaks(clipped=True, off_notes=5),
        "variation": ROUGH_VARIATION,
    },
}

VERDICT, FAULT, TRUE = pl.col("verdict"), pl.col("fault"), pl.col("discrimination_true")


def simulated(name: str, seed: int) -> Simulated:
    given = {"breaks": REALISTIC} | SCENARIOS[name]
    design, attributes = sized_design(12, PRODUCTS, 2), numbered("A", ATTRIBUTES)
    if name == "lone":
        given["effects"] = np.zeros((PRODUCTS, ATTRIBUTES))
        given["effects"][0, 0] = 1.5 * MARGIN
    study = simulate_profile(design, attributes, seed, **given)
    if "blind" in given.get("faults", ()):
        # The same again, with the strongest attribute's product sd at twice the noise.
        effects = study.truth["products"]["effect"].to_numpy().reshape(PRODUCTS, -1).copy()
        usual = slice(ATTRIBUTES - given["breaks"].off_notes)
        taints = effects[:, usual.stop :]
        heights = np.random.default_rng(seed).uniform(3, 5, taints.shape[1])
        taints[:] = (taints == taints.max(axis=0)) * heights * (np.arange(taints.shape[1]) < 3)
        sds = effects[:, usual].std(axis=0, ddof=1)
        effects[:, usual] *= np.where(sds == sds.max(), 2, np.minimum(sds, 1.9)) / sds
        study = simulate_profile(design, attributes, seed, effects=effects, **given)
    return study


def beside_truth(study: Simulated, tables: dict[str, pl.DataFrame]) -> tuple[pl.DataFrame, ...]:
    """The panelists and the pairs beside their truth, and the fit's diagnostics."""
    missed = tables["panelist_attributes"].group_by("panelist")
    panelists = (
        tables["panelist_performance"]
        .join(study.truth["panelists"], on="panelist", suffix="_true")
        .join(mam_slopes(study.rows), on="panelist")
        .join(missed.agg(missed=pl.col("attribute").filter(problem="misses")), on="panelist")
        .with_columns(zeros=(study.rows["score"] == 0).mean())
    )
    means = study.truth["products"].join(tables["product_means"], on=["attribute", "product"])
    pairs = tables["product_differences"].join(
        means.select("attribute", "effect", "mean", "raw_mean", product_a="product"),
        on=["attribute", "product_a"],
    )
    pairs = pairs.join(
        means.select("attribute", "effect", "mean", "raw_mean", product_b="product"),
        on=["attribute", "product_b"],
    )
    gaps = (pl.col(x) - pl.col(f"{x}_right") for x in ("effect", "mean", "raw_mean"))
    return panelists, pairs.with_columns(gaps), tables["fit_diagnostics"]


def scenario(name: str, seed: int) -> tuple[pl.DataFrame, ...]:
    study = simulated(name, seed)
    return beside_truth(study, published(study.study()))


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
    healthy = panelists.filter(FAULT.is_null())
    wrongly = pl.col("missed").list.set_difference("unperceived").list.len() > 0
    return [
        ("Healthy panelists with `flag`", share(healthy, VERDICT == "flag")),
        (
            "Healthy panelists with `flag` or `watch`",
            share(healthy, VERDICT.is_in(["flag", "watch"])),
        ),
        ("Healthy panelists said to miss an attribute that they perceive", share(healthy, wrongly)),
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
        ("Correlation with true discrimination", figure(pl.corr("discrimination", TRUE))),
        ("Correlation with true scale use", figure(pl.corr("scale_use", "scale_use_true"))),
        ("Correlation with true log noise", figure(log_noise)),
        ("Scale-use RMSE; that of the mean MAM slope", f"{rmse('scale_use')}; {rmse('mam')}"),
        ("Coverage: product differences", share(pairs, pl.col("effect").is_between("lo", "hi"))),
        ("Coverage: discrimination", covered("discrimination")),
        ("Coverage: scale use", covered("scale_use")),
        ("Coverage: noise", covered("noise")),
    ]


def taints(pairs: pl.DataFrame) -> list[tuple[str, str]]:
    """Against the panel's own mean over endless repeats."""
    tainted = pairs.filter(pl.col("attribute").is_in(["A08", "A09", "A10"]))
    rows = []
    for label, some in (
        ("all pairs", tainted),
        ("real differences", tainted.filter(pl.col("effect").abs() > MARGIN)),
    ):
        errors = some.select(((pl.col("estimate", "raw_mean") - pl.col("mean")) ** 2).mean().sqrt())
        ratio = errors["estimate"][0] / errors["raw_mean"][0]
        covered = share(some, pl.col("mean").is_between("lo", "hi"))
        rows.append(
            (f"Taints, {label}: RMSE over plain means'; coverage", f"{ratio:.2f}; {covered}")
        )
    return rows


def figures(name: str, panelists: pl.DataFrame, pairs: pl.DataFrame) -> list[tuple[str, str]]:
    if name == "null":
        rows = [("Pairs called `different`", share(pairs, VERDICT == "different"))]
    elif name == "lone":
        changed = pairs.filter(pl.col("effect") != 0)
        rows = [("Changed pairs called `similar`", share(changed, VERDICT == "similar"))]
    elif name in ("floor", "rough"):
        rows = [("Scores that are zero", f"{panelists['zeros'].mean():.0%}")]
        rows += taints(pairs) if name == "rough" else []
    else:
        rows = recovery(panelists, pairs)
    for fault in SCENARIOS[name].get("faults", ()):
        own = panelists.filter(fault=fault)
        shares = f"{share(own, VERDICT == 'flag')}; {share(own, VERDICT.is_in(['flag', 'watch']))}"
        rows.append((f"Flagged; flagged or watched: {fault}", shares))
    if (blind := panelists.filter(fault="blind")).height:
        named = pl.col("missed").list.contains(pl.col("blind"))
        rows.append(("Blind: named in `problem`", share(blind, named)))
    for label, some in (("under 0.5", TRUE < 0.5), ("at least 0.9", TRUE >= 0.9)):
        # A reversal is rightly flagged whatever the discrimination.
        if len(own := panelists.filter(some, pl.col("reversed").is_null())):
            rows.append((f"Flagged: true discrimination {label}", share(own, VERDICT == "flag")))
    return rows + healthy_verdicts(panelists)


def report(name: str, runs: list[tuple[pl.DataFrame, ...]]) -> None:
    panelists, pairs, fits = (pl.concat(frames) for frames in zip(*runs, strict=True))
    retried = ("Fits that needed a retry", share(fits, pl.col("attempts") > 1))
    show(name, ["Measure", "Result"], [*figures(name, panelists, pairs), retried])


if __name__ == "__main__":
    chosen = options(__doc__, SCENARIOS, runs=40)
    for name in chosen.only:
        report(name, over_seeds(partial(scenario, name), chosen.seeds, name))
