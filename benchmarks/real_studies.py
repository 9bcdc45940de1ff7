"""The profiling model on the public studies: the gate, half panels, and shuffled labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.analysis.reading import read_study
from dagster_taste.study import Study

DATA = Path("../shared/data")
STUDIES = ["wine", "bread", "chocolates", "tv", "chemosens"]
COLUMNS = ["attempts", "max_rhat", "min_ess", "divergences", "sampler_cpu_seconds"]
CELL = ["attribute", "product"]


def study_of(name: str) -> Study:
    if name == "defect-training":
        return read_study(DATA / name / "ballots.csv", given={"scale": [0, 3], "blank": 0})
    return read_study(DATA / name)


def centred(column: str) -> pl.Expr:
    return pl.col(column) - pl.col(column).mean().over("attribute")


def whole(name: str) -> list[object]:
    tables = published(study_of(name))
    found = set(tables["product_differences"].filter(verdict="different")["attribute"])
    fit = (f"{value:.4g}" for value in tables["fit_diagnostics"].select(COLUMNS).row(0))
    return [name, *fit, len(found), ", ".join(sorted(found & {"Band-aid", "Leather"}))]


def halves(seed: int) -> pl.DataFrame:
    """Each half's squared errors against the other half's plain means, and its attempts."""
    results = []
    for name in STUDIES:
        study = study_of(name)
        cells = study.included.group_by("panelist", *CELL).agg(pl.mean("score"))
        score = pl.col("score")
        interaction = score - score.mean().over(CELL) - score.mean().over("attribute", "panelist")
        variance = (
            cells.with_columns(variance=interaction).group_by("attribute").agg(pl.var("variance"))
        )
        people = np.random.default_rng(seed).permutation(cells["panelist"].unique().sort())
        for half in np.array_split(people, 2):
            ours = pl.col("panelist").is_in(half.tolist())
            tables = published(replace(study, rows=study.rows.filter(ours)))
            other = study.included.filter(~ours).group_by(CELL).agg(other=score.mean())
            means = tables["product_means"].join(other, on=CELL).join(variance, on="attribute")
            errors = {
                column: ((centred(column) - centred("other")) ** 2 / pl.col("variance")).sum()
                for column in ("estimate", "raw_mean")
            }
            means = means.with_columns(pl.coalesce("estimate", "raw_mean"))
            attempts = tables["fit_diagnostics"]["attempts"].item()
            results.append(means.select(**errors, study=pl.lit(name), attempts=attempts))
    return pl.concat(results)


def shuffled(seed: int) -> pl.DataFrame:
    """The pairs of each study, after each panelist's product labels are shuffled."""
    rng, pairs = np.random.default_rng(seed), []
    for name in STUDIES:
        study = study_of(name)
        labels = study.rows.select("panelist", "product").unique().sort(pl.all())
        labels = labels.with_columns(lot=rng.random(labels.height))
        labels = labels.select(
            "panelist", "product", new=pl.col("product").sort_by("lot").over("panelist")
        )
        rows = study.rows.join(labels, on=["panelist", "product"]).with_columns(product="new")
        tables = published(replace(study, rows=rows.drop("new")))
        pairs.append(tables["product_differences"].select("verdict", study=pl.lit(name)))
    return pl.concat(pairs)


if __name__ == "__main__":
    chosen = options(__doc__, ["whole", "halves", "shuffled"], runs=24)
    if "whole" in chosen.only:
        rows = over_seeds(whole, [*STUDIES, "coffee", "defect-training"], "whole")
        show("Whole studies", ["Study", *COLUMNS, "Attributes that differ", "Among them"], rows)
    if "halves" in chosen.only:
        fits = pl.concat(over_seeds(halves, chosen.seeds, "halves"))
        ratio = pl.sum("estimate") / pl.sum("raw_mean")
        ratios = fits.group_by("study", maintain_order=True).agg(ratio.round(3))
        first = ("Passed at the first attempt", share(fits, pl.col("attempts") == 1))
        rows = [*ratios.rows(), ("Mean", f"{ratios['estimate'].mean():.3f}"), first]
        show("Half a panel predicts the other half", ["Study", "Error over plain means'"], rows)
    if "shuffled" in chosen.only:
        pairs, different = (
            pl.concat(over_seeds(shuffled, chosen.seeds, "shuffled")),
            pl.col("verdict") == "different",
        )
        rows = [(name, share(pairs.filter(study=name), different)) for name in STUDIES]
        show(
            "Shuffled labels",
            ["Study", "Pairs called `different`"],
            [*rows, ("All", share(pairs, different))],
        )
