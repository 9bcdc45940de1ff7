"""A panel's standing and its products' history, over simulated weeks and real studies cut up."""

import datetime
from dataclasses import replace
from functools import partial

import duckdb
import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show
from real_studies import plain_r, study_of

from dagster_taste import kinds
from dagster_taste.analyses.history import history_tables
from dagster_taste.analyses.history.products import product_history
from dagster_taste.analyses.history.queries import RECORDS
from dagster_taste.analyses.qualification.verdicts import analyse as known_answers
from dagster_taste.kinds.profile.simulator import (
    REALISTIC,
    Variation,
    simulate_profile,
    sized_design,
)
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.studies.fitting import tables_to_publish
from dagster_taste.studies.settings import study_settings
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import SCORES

PEOPLE, ATTRIBUTES, MARGIN = numbered("P", 12), numbered("A", 8), 0.5
REFERENCE, MOVED, ONSET = "Product 1", ATTRIBUTES[0], 6
FLAGGED = pl.col("verdict") == "flag"


def history(fitted: list[tuple[Study, dict[str, pl.DataFrame]]]) -> dict[str, pl.DataFrame]:
    """The history tables of studies that are a week apart, and named by their week from 00."""
    stored = {
        name: [table.frame().with_columns(study=pl.lit(""))]
        for name, table in kinds.tables().items()
    }
    for week, (study, tables) in enumerate(fitted):
        date = datetime.date(2026, 1, 5) + datetime.timedelta(weeks=week)
        dated = replace(
            study, settings=study.settings.model_copy(update={"panel": "p", "date": date})
        )
        for name, rows in tables_to_publish(dated, Results(tables)).items():
            stored[name].append(rows.with_columns(study=pl.lit(f"{week:02}")))
    with duckdb.connect() as connection:
        for name, frames in stored.items():
            connection.from_arrow(pl.concat(frames, how="diagonal_relaxed").to_arrow()).create(name)
        connection.execute("CREATE TABLE counted (study TEXT, panelist TEXT, servings BIGINT)")
        records = {
            name: connection.sql(query, params={"panel": "p"}).pl()
            for name, query in RECORDS.items()
        }
    return history_tables("p", records, {})


def weeks(seed: int, count: int, poor: int = 0, moves: bool = False) -> list[Simulated]:
    """The first people are poor. Everybody varies by 15% a week, and only the reference returns."""
    rng = np.random.default_rng(seed)
    scale_use, noise = rng.normal(1, 0.12, len(PEOPLE)), rng.lognormal(0, 0.12, len(PEOPLE))
    scale_use[:poor:2] *= rng.uniform(0.2, 0.65, len(scale_use[:poor:2]))
    noise[1:poor:2] *= rng.uniform(1.7, 3, len(noise[1:poor:2]))
    # A person keeps their level, but for 0.3 either way from one week to the next.
    levels = dict(zip(PEOPLE, rng.normal(0, 0.7, len(PEOPLE)), strict=True))
    simulated = []
    for week in range(count):
        varies = rng.lognormal(0, 0.15 / np.sqrt(2), (2, len(PEOPLE)))
        traits = {
            "panelist": PEOPLE,
            "scale_use": scale_use * varies[0],
            "noise": noise * varies[1],
        }
        effects = rng.normal(0, 1.1, (6, len(ATTRIBUTES)))
        effects[1:] -= effects[1:].mean(axis=0)
        effects[0] = 0
        one = simulate_profile(
            sized_design(len(PEOPLE), 6, 2),
            ATTRIBUTES,
            100 * seed + week,
            variation=Variation(level=0.3),
            breaks=REALISTIC,
            effects=effects,
            traits=pl.DataFrame(traits),
        )
        product, moved = pl.col("product"), moves and week >= ONSET
        off = (product == REFERENCE) & (pl.col("attribute") == MOVED) & moved
        rows = one.rows.with_columns(
            pl.when(product == REFERENCE).then(product).otherwise(product + f", week {week}"),
            (
                pl.col("score")
                + pl.col("panelist").replace_strict(levels).round()
                - 2 * MARGIN * off
            ).clip(0, 10),
        )
        simulated.append(replace(one, rows=rows))
    return simulated


def truth_of(simulated: list[Simulated]) -> pl.DataFrame:
    people = pl.concat(each.truth["panelists"] for each in simulated)
    return people.group_by("panelist").agg(true=pl.mean("discrimination"))


def people(seed: int) -> pl.DataFrame:
    simulated = weeks(seed, 4, poor=3)
    tables = history([(each.study(), published(each.study())) for each in simulated])
    return tables["standing_history"].filter(study="03").join(truth_of(simulated), on="panelist")


def people_figures(rows: pl.DataFrame) -> list[tuple[str, str]]:
    true = pl.col("true")
    covered = true.is_between("discrimination_lo", "discrimination_hi")
    return [
        ("Flagged after four studies, if under 0.6", share(rows.filter(true < 0.6), FLAGGED)),
        ("Flagged after four studies, if at least 0.85", share(rows.filter(true >= 0.85), FLAGGED)),
        ("The interval holds the truth", share(rows, covered)),
    ]


def answers(seed: int) -> pl.DataFrame:
    """Each week, four references with a target. A hit has a fixed chance, varied by 15% in odds."""
    rng, rates = np.random.default_rng(seed), np.repeat([0.9, 0.8, 0.5], [20, 20, 4])
    names, fitted = numbered("P", len(rates)), []
    targets = [{"product": "R", "attribute": name, "range": [4, 6]} for name in "ABCD"]
    settings = study_settings({"kind": "profile", "scale": [0, 10], "target": targets}, "profile")
    for _ in range(20):
        odds = rates / (1 - rates) * rng.lognormal(0, 0.15, len(rates))
        hit = rng.random((len(rates), 4)) < (odds / (1 + odds))[:, None]
        scores = {
            "panelist": np.repeat(names, 4).tolist(),
            "product": "R",
            "attribute": [*"ABCD"] * len(rates),
            "score": np.where(hit, 5.0, rng.choice([3.0, 7.0], hit.shape)).ravel(),
        }
        study = Simulated(settings, SCORES.frame(pl.DataFrame(scores)), {}).study()
        fitted.append((study, known_answers(study).tables))
    state = pl.col("qualification")
    return (
        history(fitted)["standing_history"]
        .group_by("panelist")
        .agg(failed=(state == "not qualified").any(), passed=state.last() == "qualified")
        .join(pl.DataFrame({"panelist": names, "rate": rates}), on="panelist")
    )


def answer_figures(rows: pl.DataFrame) -> list[tuple[str, str]]:
    return [
        (f"Right {rate:.0%} of the time: {words}", share(own, pl.col(column)))
        for (rate,), own in rows.sort("rate").group_by("rate", maintain_order=True)
        for column, words in [("failed", "ever not qualified"), ("passed", "qualified in week 20")]
    ]


def products(seed: int) -> pl.DataFrame:
    means = pl.concat(
        each.rows.filter(product=REFERENCE)
        .group_by("panelist", "product", pl.col("attribute").cast(str))
        .agg(mean=pl.mean("score"))
        .with_columns(turn=week, study=week, date=week, series=0, margin=MARGIN)
        .with_columns(target_lo=None, target_hi=None)
        for week, each in enumerate(weeks(seed, ONSET + 2, moves=True))
    )
    return product_history(means).with_columns(seed=seed)


def product_figures(rows: pl.DataFrame) -> list[tuple[str, str]]:
    moved = (pl.col("attribute") == MOVED) & (pl.col("turn") >= ONSET)
    alerted = pl.col("alert").is_not_null()
    caught = rows.filter(moved).group_by("seed").agg(caught=alerted.any())
    return [
        ("A move of two margins is alerted within two studies", share(caught, pl.col("caught"))),
        ("Steady rows with an alert", share(rows.filter(~moved, pl.col("turn") > 0), alerted)),
    ]


def drift(seed: int) -> pl.DataFrame:
    """The target on the attribute that moves is two margins either way. The others are wide."""
    targets = [{"product": REFERENCE, "attribute": name, "range": [2, 8]} for name in ATTRIBUTES]
    targets[0]["range"] = [4, 6]
    settings = study_settings({"kind": "profile", "scale": [0, 10], "target": targets}, "profile")
    simulated = weeks(seed, ONSET + 2, moves=True)[ONSET - 2 :]
    studies = [replace(each, settings=settings).study() for each in simulated]
    fitted = [(study, published(study)) for study in studies]
    verdicts = [
        *(
            tables["panelist_performance"].with_columns(of=pl.lit("study"))
            for _, tables in fitted[2:]
        ),
        history(fitted)["standing_history"]
        .filter(pl.col("study") >= "02")
        .with_columns(of=pl.lit("standing")),
    ]
    rows = pl.concat(each.select("panelist", "verdict", "reasons", "of") for each in verdicts)
    return rows.join(truth_of(simulated), on="panelist").filter(pl.col("true") >= 0.85)


def drift_figures(rows: pl.DataFrame) -> list[tuple[str, str]]:
    return [
        (f"Sound people flagged while it is off, by the {of}", share(rows.filter(of=of), FLAGGED))
        for of in ("study", "standing")
    ]


def quarters(seed: int) -> pl.DataFrame:
    """Each quarter of the products in turn is what the other three must predict."""
    name = ("beef", "tv")[seed % 2]
    study = study_of(name)
    names = np.random.default_rng(seed).permutation(study.rows["product"].unique().sort())
    parts = [
        replace(study, rows=study.rows.filter(pl.col("product").is_in(own.tolist())))
        for own in np.array_split(names, 4)
    ]
    fitted, rows = [(part, published(part)) for part in parts], []
    for held_out in parts:
        known = [each for each in fitted if each[0] is not held_out]
        standing = history(known)["standing_history"].filter(study="02")
        target = plain_r(held_out.included)
        agreement = partial(rank_correlation, target)
        singles = [agreement(tables["panelist_performance"]) for _, tables in known]
        rows += [(name, agreement(standing), single) for single in singles]
    return pl.DataFrame(rows, ["study", "standing", "single"], orient="row").drop_nans()


def rank_correlation(target: pl.DataFrame, people: pl.DataFrame) -> float:
    both = people.join(target, on="panelist")
    return both.select(pl.corr("discrimination", "r", method="spearman")).item()


def quarter_figures(rows: pl.DataFrame) -> list[tuple[str, str]]:
    means = rows.group_by("study").agg(pl.mean("standing", "single")).sort("study")
    return [
        (
            f"Rank correlation with the fourth quarter of {name}: the standing; one quarter",
            f"{three:.2f}; {one:.2f}",
        )
        for name, three, one in means.rows()
    ]


# What to simulate, its figures, and how many panels there are to a run.
PARTS = {
    "people": (people, people_figures, 3),
    "answers": (answers, answer_figures, 1),
    "products": (products, product_figures, 20),
    "drift": (drift, drift_figures, 1),
    "quarters": (quarters, quarter_figures, 1),
}

if __name__ == "__main__":
    chosen = options(__doc__, PARTS, runs=10)
    for part in chosen.only:
        simulate, figures, times = PARTS[part]
        seeds = range(chosen.seed, chosen.seed + times * chosen.runs)
        show(part, ["Measure", "Result"], figures(pl.concat(over_seeds(simulate, seeds, part))))
