"""The profiling model on the public studies: the gate, halves, and shuffled labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.studies.reading import read_study
from dagster_taste.study import Study

DATA = Path("../shared/data")
STUDIES = ["wine", "bread", "chocolates", "tv", "chemosens"]
WITH_MANY_PRODUCTS = ["wine", "chocolates", "tv", "chemosens", "beef"]
COLUMNS = ["attempts", "max_rhat", "min_ess", "divergences", "sampler_cpu_seconds"]
CELL = ["attribute", "product"]


def study_of(name: str) -> Study:
    if name == "defect-training":
        return read_study(DATA / name / "ballots.csv", given={"scale": [0, 3], "blank": 0})
    return read_study(DATA / name)


def centred(column: str) -> pl.Expr:
    return pl.col(column) - pl.col(column).mean().over("attribute")


def outside(tables: dict[str, pl.DataFrame]) -> int:
    """How many people have an overall figure beyond all of their own attributes'."""
    names = "scale_use", "noise", "disagreement"
    own = tables["panelist_attributes"].with_columns(
        pl.col(names[1:]) / pl.col(names[1:]).median().over("attribute")
    )
    ranges = own.group_by("panelist").agg(
        (pl.col(names).min() - 1e-6).name.suffix("_min"),
        (pl.col(names).max() + 1e-6).name.suffix("_max"),
    )
    beyond = (~pl.col(name).is_between(f"{name}_min", f"{name}_max") for name in names)
    return len(
        tables["panelist_performance"].join(ranges, on="panelist").filter(pl.any_horizontal(beyond))
    )


def plain_r(scores: pl.DataFrame) -> pl.DataFrame:
    """Each person's correlation with the rest of the panel, over all attributes."""
    own, others = pl.col("own"), pl.col("others")
    unit = (own - others).pow(2).mean().over("attribute").sqrt() + 1e-9
    return (
        scores.group_by("panelist", *CELL)
        .agg(own=pl.mean("score"))
        .with_columns(own - own.mean().over("panelist", "attribute"))
        .with_columns(others=((own.sum() - own) / (pl.len() - 1)).over(CELL))
        .with_columns(own / unit, others / unit)
        .group_by("panelist")
        .agg(r=pl.corr(own, others).fill_nan(0))
    )


def people(names: list[str], seed: int) -> pl.DataFrame:
    """What half the products say of each person, beside plain r on the other half."""
    results = []
    for name in names:
        study = study_of(name)
        products = np.random.default_rng(seed).permutation(
            study.included["product"].unique().sort()
        )
        for part, half in enumerate(np.array_split(products, 2)):
            ours = pl.col("product").is_in(half.tolist())
            tables = published(replace(study, rows=study.rows.filter(ours)))
            results.append(
                tables["panelist_performance"]
                .select("panelist", "discrimination", "verdict")
                .join(plain_r(study.included.filter(ours)), on="panelist")
                .join(plain_r(study.included.filter(~ours)), on="panelist", suffix="_other")
                .with_columns(
                    study=pl.lit(name),
                    fit=2 * seed + part,
                    worse=pl.col("r_other") < pl.median("r_other"),
                )
            )
    return pl.concat(results)


def people_figures(name: str, rows: pl.DataFrame) -> list[str]:
    ranks = rows.group_by("study", "fit").agg(
        pl.corr(column, "r_other", method="spearman") for column in ("discrimination", "r")
    )
    ours, plain = ranks.select("discrimination", "r").mean().row(0)
    named = pl.col("verdict").is_in(["flag", "watch"])
    worse = share(rows.filter(named), pl.col("worse")) if len(rows.filter(named)) else ""
    return [name, f"{ours:.3f}", f"{plain:.3f}", share(rows, named), worse]


def whole(name: str) -> list[object]:
    tables = published(study_of(name))
    found = set(tables["product_differences"].filter(verdict="different")["attribute"])
    fit = (f"{value:.4g}" for value in tables["fit_diagnostics"].select(COLUMNS).row(0))
    return [
        name,
        *fit,
        outside(tables),
        len(found),
        ", ".join(sorted(found & {"Band-aid", "Leather"})),
    ]


def halves(names: list[str], seed: int) -> pl.DataFrame:
    """Each half's squared errors against the other half's plain means, and its attempts."""
    results = []
    for name in names:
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


def shuffled(names: list[str], seed: int) -> pl.DataFrame:
    """The pairs of each study, after each panelist's product labels are shuffled."""
    rng, pairs = np.random.default_rng(seed), []
    for name in names:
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
    chosen = options(__doc__, ["whole", "people", "halves", "shuffled"], runs=24, studies=8)
    names, with_many = STUDIES[: chosen.studies], WITH_MANY_PRODUCTS[: chosen.studies]
    if "whole" in chosen.only:
        rows = over_seeds(
            whole, [*STUDIES, "beef", "coffee", "defect-training"][: chosen.studies], "whole"
        )
        show(
            "Whole studies",
            ["Study", *COLUMNS, "Outside their own range", "Attributes that differ", "Among them"],
            rows,
        )
    if "people" in chosen.only:
        judged = pl.concat(over_seeds(partial(people, with_many), chosen.seeds, "people"))
        rows = [people_figures(name, judged.filter(study=name)) for name in with_many]
        header = ["Study", "Rank correlation", "That of plain r", "Named", "In the worse half"]
        show("Half the products predict the rest", header, [*rows, people_figures("All", judged)])
    if "halves" in chosen.only:
        fits = pl.concat(over_seeds(partial(halves, names), chosen.seeds, "halves"))
        ratio = pl.sum("estimate") / pl.sum("raw_mean")
        ratios = fits.group_by("study", maintain_order=True).agg(ratio.round(3))
        first = ("Passed at the first attempt", share(fits, pl.col("attempts") == 1))
        rows = [*ratios.rows(), ("Mean", f"{ratios['estimate'].mean():.3f}"), first]
        show("Half a panel predicts the other half", ["Study", "Error over plain means'"], rows)
    if "shuffled" in chosen.only:
        pairs, different = (
            pl.concat(over_seeds(partial(shuffled, names), chosen.seeds, "shuffled")),
            pl.col("verdict") == "different",
        )
        rows = [(name, share(pairs.filter(study=name), different)) for name in names]
        show(
            "Shuffled labels",
            ["Study", "Pairs called `different`"],
            [*rows, ("All", share(pairs, different))],
        )
