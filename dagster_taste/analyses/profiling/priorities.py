"""What to train first: things to do, ranked by how much each would sharpen the panel's results."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import polars as pl

from dagster_taste.study import listed
from .settings import Limits
from .tables import PRACTICE, TRAINING_PRIORITIES
from .verdicts import LOST, causes, is_poor

_PANEL_SHARE = 1 / 3
_SLOPE, _ERROR, _PROBLEM = pl.col("scale_use"), pl.col("error"), pl.col("problem")
Row = dict[str, Any]


def ranked(items: Iterable[Row]) -> pl.DataFrame:
    rows = TRAINING_PRIORITIES.frame(list(items)).sort(-pl.col("gain"), "panelist", "attribute")
    rows = rows.unique(["panelist", "attribute", "problem"], keep="first", maintain_order=True)
    return rows.with_columns(rank=pl.int_range(1, pl.len() + 1))


def from_the_model(
    series: pl.DataFrame, performance: pl.DataFrame, split: Collection[str], limits: Limits
) -> Iterator[Row]:
    """`series` comes from `series_table`, and `split` names the attributes with two camps."""
    gains = _gains(series)
    gains = gains.with_columns(shared=_shared(_PROBLEM.is_in(LOST)))
    yield from _missed_by_the_panel(gains.filter(~pl.col("attribute").is_in(split)))
    for name in split:
        # It shows nothing as it is, and could show as much as any other.
        yield _item(None, name, "split", 1 / gains["attribute"].n_unique())
    own = gains.sort(_PROBLEM.is_null(), -pl.col("gain"), "attribute").rows_by_key(
        "panelist", named=True
    )
    for person in performance.to_dicts():
        who, rows = person["panelist"], own.get(person["panelist"], [])
        cause = causes(person, rows, limits)[0] if is_poor(person, limits) else "some"
        rows = [row for row in rows if not row["shared"]]
        # Whoever is poor overall has one item for all, but a reversal is mended in another way.
        apart = [
            row
            for row in rows
            if row["problem"] and (cause == "some" or row["problem"] == "reversed" != cause)
        ]
        yield from (_item(who, row["attribute"], row["problem"], row["gain"]) for row in apart)
        if cause != "some":
            rest = [row for row in rows if row not in apart]
            first = [row["attribute"] for row in rest[:1]]
            yield _item(who, None, cause, sum(row["gain"] for row in rest), first)


def from_known_answers(
    qualification: pl.DataFrame, defects: pl.DataFrame, limits: Limits
) -> Iterator[Row]:
    """A gain here is the share by which the panel's right answers would rise."""
    right = max(1, qualification.select(pl.sum("hits") + pl.sum("controls")).item())
    weak = pl.col("hit_rate") < limits.hit_rate
    gains = defects.drop_nulls("hit_rate").with_columns(
        gain=(pl.col("spikes") - pl.col("hits")) / right, shared=_shared(weak)
    )
    yield from _missed_by_the_panel(gains)
    own = gains.filter(weak, ~pl.col("shared")).sort(-pl.col("gain"), "attribute")
    for row in qualification.filter(pl.col("verdict") != "qualified").to_dicts():
        who = row["panelist"]
        if len(theirs := own.filter(panelist=who)):
            yield _item(who, None, "misses", float(theirs["gain"].sum()), theirs["attribute"][:3])
        if (row["false_alarm_rate"] or 0) > limits.false_alarm_rate:
            yield _item(who, None, "false alarms", row["false_alarms"] / right)


def _item(
    who: str | None, attribute: str | None, problem: str, gain: float, first: Iterable[str] = ()
) -> Row:
    first = list(first)
    start = f" Start with {listed(first)}." if first else ""
    row = {"panelist": who, "attribute": attribute, "problem": problem, "gain": gain}
    return row | {
        "advice": f"{PRACTICE[problem]}.{start}",
        "start_with": attribute or next(iter(first), None),
    }


def _shared(missed: pl.Expr) -> pl.Expr:
    """Whether a miss is one of so many on its attribute that it is the panel's."""
    missed = missed.fill_null(False)
    return missed & ((missed.mean() >= _PANEL_SHARE) & (missed.sum() > 1)).over("attribute")


def _missed_by_the_panel(gains: pl.DataFrame) -> Iterator[Row]:
    for (name,), rows in gains.group_by("attribute"):
        if len(missed := rows.filter("shared")):
            item = _item(None, name, "misses", float(missed["gain"].sum()))
            how = (
                "miss or reverse"
                if "reversed" in missed.get_column("problem", default=[])
                else "miss"
            )
            yield item | {"advice": f"{len(missed)} of {len(rows)} {how} it. {item['advice']}"}


def _gains(series: pl.DataFrame) -> pl.DataFrame:
    """With each series' `gain`, were it as good as those that have no problem.

    An attribute's sharpness is the panel's signal over the error of its means. The gain is its
    relative rise, times the attribute's share of all that the products differ in.
    """
    error = (
        pl.col("noise") ** 2 / pl.col("repeats").clip(1) + pl.col("disagreement").fill_null(0) ** 2
    )

    def usual(values: pl.Expr) -> pl.Expr:
        sound = values.filter(_PROBLEM.is_null())
        return pl.coalesce(sound.median(), values.median()).over("attribute")

    signal = (usual(_SLOPE) - _SLOPE).clip(0) / _SLOPE.sum().over("attribute").clip(1)
    calm = (_ERROR - usual(_ERROR)).clip(0) / _ERROR.sum().over("attribute")
    share = pl.sum("weight").over("attribute") / pl.sum("weight")
    return series.with_columns(error=error.fill_null(0)).with_columns(
        gain=share * ((1 + signal) / (1 - calm).clip(0.1).sqrt() - 1)
    )
