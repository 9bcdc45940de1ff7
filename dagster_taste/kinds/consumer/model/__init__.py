"""A consumer test's tables. Each person's level integrates out, so no sampler is needed."""

import numpy as np
import polars as pl

from dagster_taste.stats.intervals import draws_frame
from dagster_taste.study import Finding, Results, Study
from dagster_taste.tables.records import PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import ORDER_EFFECTS, PRODUCT_MEANS
from ..questions import overall_liking, scale_from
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
    overall = overall_liking(likings)
    liking = by_question[overall].filter(~ideal) if overall else scores.clear()

    questions, means, pairs, orders, shares, penalties, tests = ([] for _ in range(7))
    fits: dict[str, Means] = {}
    for name, question in types.items():
        rows, real = by_question[name], by_question[name].filter(~ideal)
        low, high = settings.scale_of(name) or scale_from(rows["score"])
        questions.append(
            {
                "attribute": name,
                "type": "overall liking" if name == overall else question,
                "low": low,
                "high": high,
            }
        )
        summary = _raw_means(rows, low, high, question)
        if question == "jar":
            penalties.append(jar_penalties(real, liking, (low + high) / 2))
        elif real["product"].n_unique() > 1:
            fits[name] = fit = Means.of(real, settings.seed)
            is_tick = question == "cata"
            margin = _TICK_MARGIN if is_tick else settings.margin_of(name, high - low)
            own = fit.differences(margin).with_columns(
                attribute=pl.lit(name),
                measure=pl.lit("share_difference" if is_tick else "score_difference"),
            )
            pairs.append(PRODUCT_DIFFERENCES.frame(own))
            summary = summary.join(
                fit.table(own["verdict"].to_numpy(), low, high, question == "liking"),
                on="product",
                how="left",
                maintain_order="left",
            )
            orders += [{"attribute": name, "position": 1} | fit.first_served] * bool(
                fit.first_served
            )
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
    message = (
        "No question asks for liking, so no product wins and nothing has a cost. Name it under "
        "[questions]."
    )
    return Results(
        tables, (Finding("no_liking", "note", message),) * (overall is None), draws=draws
    )


def _is_line(rows: pl.DataFrame, low: float, high: float) -> bool:
    return high - low >= _MOST_POINTS or bool(np.any(rows["score"].to_numpy() % 1))


def _raw_means(rows: pl.DataFrame, low: float, high: float, question: str) -> pl.DataFrame:
    top = high - 2 * (high - low) / _PARTS if _is_line(rows, low, high) else high - 1
    return (
        rows.group_by("attribute", "product")
        .agg(
            raw_mean=_SCORE.sort().mean(),
            n=pl.len(),
            top_two=(top <= _SCORE).mean() if question in ("liking", "rating") else pl.lit(None),
        )
        .sort("product")
    )


def _shares(rows: pl.DataFrame, low: float, high: float) -> pl.DataFrame:
    if _is_line(rows, low, high):
        width = (high - low) / _PARTS
        rows = rows.with_columns(
            score=(low + width * (((_SCORE - low) // width).clip(0, _PARTS - 1) + 0.5)).round(6)
        )
    counts = rows.group_by("attribute", "product", "score").agg(n=pl.len()).sort("product", "score")
    return counts.with_columns(share=pl.col("n") / pl.sum("n").over("product"))
