"""Questions that run the other way: 1 is the best liked, or the highest rank is the first."""

import re
from collections.abc import Iterable

import polars as pl

from dagster_taste.ingest.log import Log, advice, quoted
from dagster_taste.settings import Names, StudySettings
from dagster_taste.spelling import matches
from dagster_taste.study import listed


class DirectedSettings(StudySettings):
    reversed: Names | None = None


def turned_round(
    scores: pl.DataFrame,
    ends: pl.Expr,
    among: Iterable[str],
    sign: re.Pattern[str],
    settings: DirectedSettings,
    log: Log,
) -> pl.DataFrame:
    """`ends` is the sum of the scale's two. `sign` finds a name that suggests a reversed scale."""
    if settings.reversed is None and (suspects := list(filter(sign.search, among))):
        message = (
            f"By its name, {listed(map(quoted, suspects))} may run the other way from the usual."
        )
        message += advice(
            ("To turn it round", {"reversed": suspects}), ("If it does not", {"reversed": []})
        )
        log.add("ambiguous_direction", "error", message)
    named = list(matches(settings.reversed or [], scores["attribute"].unique()))
    if unknown := [name for name in settings.reversed or [] if not matches([name], named)]:
        message = f"`reversed` names {listed(map(quoted, unknown))}, which is no question here."
        log.add("unused_setting", "warning", message)
    if not named:
        return scores
    other_way = pl.col("attribute").is_in(named)
    return scores.with_columns(
        score=pl.when(other_way).then(ends - pl.col("score")).otherwise("score")
    )
