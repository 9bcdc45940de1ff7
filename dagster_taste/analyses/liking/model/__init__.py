"""A consumer test's tables. Each person's level integrates out, so no sampler is needed."""

import numpy as np
import polars as pl

from dagster_taste.reading.log import advice
from dagster_taste.rules import finding
from dagster_taste.stats.intervals import draws_frame
from dagster_taste.study import Finding, Results, Study, listed
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import ORDER_EFFECTS, PRODUCT_MEANS
from ..questions import overall_likings
from ..settings import ConsumerSettings
from ..tables import ANSWER_SHARES, CATA_TESTS, JAR_PENALTIES, QUESTIONS
from .drivers import cata_test, jar_penalties
from .means import Means

_TICK_MARGIN = 0.1
_MOST_POINTS, _PARTS = 11, 9
_SCORE = pl.col("score")


def analyse(study: Study[ConsumerSettings]) -> Results:
    settings = study.settings
    scores = study.included.sort(
        "attribute", "panelist", "product", "session", "replicate", "position"
    )
    ideal = pl.col("product").is_in(settings.ideals(scores["product"].unique().to_list()))
    by_question = {
        name: rows for (name,), rows in scores.partition_by("attribute", as_dict=True).items()
    }
    named = settings.questions.types_of(list(by_question))
    types = {
        a: named.get(a, "rating") for a in study.included["attribute"].unique(maintain_order=True)
    }
    likings = [
        a for a, own in types.items() if own == "liking" and len(by_question[a].filter(~ideal))
    ]
    overall = settings.overall or next(iter(overall_likings(likings)), None)
    overall = overall if overall in likings else None
    liking = by_question[overall].filter(~ideal) if overall else scores.clear()

    questions, means, pairs, orders, shares, penalties, tests = ([] for _ in range(7))
    fits: dict[str, Means] = {}
    for name, question in types.items():
        rows, real = by_question[name], by_question[name].filter(~ideal)
        scale = settings.scale_of(name)
        low, high = scale or (min(rows["score"]), max(rows["score"]))
        top = _top_from(rows, low, high) if scale and question in ("liking", "rating") else None
        about = {"attribute": name, "type": "overall liking" if name == overall else question}
        questions.append(about | {"low": low, "high": high, "top_from": top} if scale else about)
        summary = _raw_means(rows, top)
        if question == "jar":
            penalties.append(jar_penalties(real, liking, low, high))
        elif real["product"].n_unique() > 1:
            fits[name] = fit = Means.of(real, settings.seed)
            is_tick = question == "cata"
            margin = _TICK_MARGIN if is_tick else settings.similarity_margin(name, high - low)
            own = fit.differences(margin).with_columns(
                attribute=pl.lit(name),
                measure=pl.lit("share_difference" if is_tick else "score_difference"),
            )
            pairs.append(PRODUCT_DIFFERENCES.frame(own))
            summary = summary.join(
                fit.table(
                    own["verdict"].to_numpy(), *(scale or (-np.inf, np.inf)), question == "liking"
                ),
                on="product",
                how="left",
                maintain_order="left",
            )
            if fit.first_served:
                orders.append({"attribute": name, "position": 1} | fit.first_served)
        if question == "cata":
            tests.append({"attribute": name} | cata_test(real, liking))
        else:
            shares.append(ANSWER_SHARES.frame(_shares(rows, low, high)))
        means.append(PRODUCT_MEANS.frame(summary))

    def draws() -> dict[str, pl.DataFrame]:
        frames = [
            draws_frame({"attribute": a, "product": f.products}, mean=f.draws())
            for a, f in fits.items()
        ]
        return {PRODUCT_MEANS.name: pl.concat(frames)} if frames else {}

    tables = QUESTIONS.named(questions) | ORDER_EFFECTS.named(orders) | CATA_TESTS.named(tests)
    for table, parts in (
        (PRODUCT_MEANS, means),
        (PRODUCT_DIFFERENCES, pairs),
        (ANSWER_SHARES, shares),
        (JAR_PENALTIES, penalties),
    ):
        tables[table.name] = pl.concat([table.frame(), *parts])
    findings: tuple[Finding, ...] = ()
    if unscaled := [a for a in likings if not settings.scale_of(a)]:
        usual = advice(("If it runs from 1 to 9", {"scale": [1, 9]}))
        findings = (finding("unknown_scale", questions=listed(unscaled), advice=usual),)
    return Results(tables, findings, draws=draws)


def _is_line(rows: pl.DataFrame, low: float, high: float) -> bool:
    return high - low >= _MOST_POINTS or bool(np.any(rows["score"].to_numpy() % 1))


def _top_from(rows: pl.DataFrame, low: float, high: float) -> float:
    return high - 2 * (high - low) / _PARTS if _is_line(rows, low, high) else high - 1


def _raw_means(rows: pl.DataFrame, top: float | None) -> pl.DataFrame:
    return (
        rows.group_by("attribute", "product")
        .agg(
            raw_mean=_SCORE.sort().mean(),
            n=pl.len(),
            top_two=(pl.lit(top, pl.Float64) <= _SCORE).mean(),
        )
        .sort("product")
    )


def _shares(rows: pl.DataFrame, low: float, high: float) -> pl.DataFrame:
    if high > low and _is_line(rows, low, high):
        width = (high - low) / _PARTS
        rows = rows.with_columns(
            score=(low + width * (((_SCORE - low) // width).clip(0, _PARTS - 1) + 0.5)).round(6)
        )
    counts = rows.group_by("attribute", "product", "score").agg(n=pl.len()).sort("product", "score")
    return counts.with_columns(share=pl.col("n") / pl.sum("n").over("product"))
