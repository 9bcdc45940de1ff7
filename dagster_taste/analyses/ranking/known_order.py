"""Grading people on a ranking whose true order is known. Each pair is a known answer."""

from itertools import combinations

import numpy as np
import polars as pl

from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION
from dagster_taste.analyses.qualification.verdicts import qualification_tables, with_qualification
from dagster_taste.reading.log import Log, quoted_list
from dagster_taste.study import Results, Study
from dagster_taste.tables.scored import PANELIST_PERFORMANCE
from dagster_taste.text.spelling import matches
from .settings import RankingSettings
from .tables import RANKING

METHOD = (
    "Each pair of samples whose order is known is one answer, and a tie is a miss. To qualify, "
    "somebody must also have more right than guessing gives one time in twenty."
)
_BY_LUCK = 0.05


def marked_pairs(scores: pl.DataFrame, settings: RankingSettings) -> pl.DataFrame:
    """For each ranking, each pair of a series that it holds, `marked` if it is in order."""
    products = scores["product"].unique()
    spelt = [
        [name for each in series for name in matches([each], products)] for series in settings.order
    ]
    pairs = [(n, *pair) for n, series in enumerate(spelt) for pair in combinations(series, 2)]
    ranks = scores.select(*RANKING, "product", "score")
    every = (
        ranks.join(
            pl.DataFrame(pairs, {"series": int, "product": str, "later": str}, orient="row"),
            on="product",
            maintain_order="left_right",
        )
        .join(
            ranks.rename({"product": "later"}),
            on=[*RANKING, "later"],
            nulls_equal=True,
            maintain_order="left",
        )
        .with_columns(marked=pl.col("score") < pl.col("score_right"))
    )
    # Of several criteria, a series is about the one on which the panel follows it most clearly.
    clear = (pl.mean("marked") - 0.5).abs().over("series", "attribute")
    best = pl.col("attribute").sort_by(-pl.col("clear"), "attribute").first().over("series")
    return every.with_columns(clear=clear).filter(pl.col("attribute") == best)


def refuse_unfit_order(scores: pl.DataFrame, settings: RankingSettings, log: Log) -> None:
    """A misspelt or backward order would fail the whole panel."""
    products = sorted(scores["product"].unique())
    if unknown := [n for series in settings.order for n in series if not matches([n], products)]:
        log.add(
            "unfit_order.unknown", names=quoted_list(unknown), products=quoted_list(products, 20)
        )
        return
    pairs = marked_pairs(scores, settings)
    rates = pairs.group_by("series", "attribute").agg(pl.mean("marked"))
    if backwards := set(rates.filter(pl.col("marked") < 1 / 3)["series"]):
        turned = [own[:: -1 if n in backwards else 1] for n, own in enumerate(settings.order)]
        log.add("unfit_order.backwards", ("If rank 1 is the other end", {"order": turned}))
    elif pairs.is_empty():
        log.add("unfit_order.unranked")


def analyse(study: Study[RankingSettings]) -> Results:
    pairs, settings = marked_pairs(study.included, study.settings), study.settings
    answers = pairs.with_row_index("serving").with_columns(
        attribute=pl.col("series").replace_strict(
            dict(enumerate(f"{own[0]} to {own[-1]}" for own in settings.order))
        ),
        order="serving",
        spiked=True,
        is_spike=True,
        mistaken=False,
        named=pl.lit(None, pl.String),
    )
    tables = qualification_tables(answers, settings, "pair", needs_controls=False)
    sizes = pairs.group_by(*RANKING, "series").agg(size=pl.n_unique("product") + 1)
    luck = {who: _guessed(own["size"]) for (who,), own in sizes.group_by("panelist")}
    people = tables[PANELIST_QUALIFICATION.name].to_dicts()
    for row in people:
        if row["verdict"] == "qualified" and luck[row["panelist"]][row["hits"] :].sum() > _BY_LUCK:
            right = f"Put {row['hits']} of {row['spikes']} pairs in order, as guessing may."
            row |= {"verdict": "borderline", "reasons": f"{right} Have them rank again."}
    graded = PANELIST_QUALIFICATION.frame(people)
    performance = with_qualification(
        PANELIST_PERFORMANCE.frame(graded.select("panelist")), graded, settings.limits
    )
    return Results(
        tables | PANELIST_QUALIFICATION.named(graded) | PANELIST_PERFORMANCE.named(performance)
    )


def _guessed(sizes: pl.Series) -> np.ndarray:
    """The chance of each number of right pairs, in random rankings of these sizes."""
    chance = np.ones(1)
    for size in sizes:
        for placed in range(2, size + 1):
            chance = np.convolve(chance, np.full(placed, 1 / placed))
    return chance
