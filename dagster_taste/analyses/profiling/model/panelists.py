"""The panelist tables of a profiling study."""

import numpy as np
import polars as pl

from dagster_taste.stats.intervals import summarised
from dagster_taste.tables.scored import PANELIST_PERFORMANCE
from ..settings import Limits
from ..tables import PANELIST_ATTRIBUTES
from ..verdicts import FEWEST_COMPARISONS, Evidence, verdict
from .contrasts import Attribute
from .posterior import Posterior
from .stan_data import ModelInput


def series_table(
    problem: ModelInput, posterior: Posterior, differences: pl.DataFrame, limits: Limits
) -> pl.DataFrame:
    """The rows of `panelist_attributes` that the model has, with what they rest on.

    Only a difference that matters can be missed or reversed.
    """
    telling = [
        each.fit.attribute.name
        for each in posterior.attributes
        if each.fit.backwards or _has_telling_gap(differences, each.fit.attribute)
    ]
    is_telling = pl.col("attribute").is_in(telling)
    first_that_holds = (
        pl.when(
            pl.lit(
                pl.Series(
                    problem.series.total(problem.series.contrasts)[problem.series.panelist]
                    < FEWEST_COMPARISONS
                )
            )
        )
        .then(None)
        .when(is_telling, pl.col("p_reversed") >= limits.watch_probability)
        .then(pl.lit("reversed"))
        .when(is_telling, pl.col("p_misses") >= limits.watch_probability)
        .then(pl.lit("misses"))
        .when(pl.col("p_noise") >= limits.flag_probability)
        .then(pl.lit("noisy"))
        .when(pl.col("p_disagreement") >= limits.flag_probability)
        .then(pl.lit("disagrees"))
    )
    return posterior.people.series.with_columns(
        panelist=pl.Series(problem.panel.panelists).gather(problem.series.panelist),
        repeats=problem.series.repeats,
        problem=first_that_holds,
        slope=problem.series.slope,
        slope_se=np.sqrt(problem.series.slope_variance),
        telling=is_telling,
    ).fill_nan(None)


def _has_telling_gap(differences: pl.DataFrame, attribute: Attribute) -> bool:
    """On a scale with few steps, such as 0 or 1, means differ by much less than one."""
    least = pl.col("margin").clip(min(attribute.step, np.ptp(attribute.ends) / 5))
    shown = differences.filter(attribute=attribute.name, verdict="different")
    return len(shown.filter(pl.col("estimate").abs() >= least)) > 0


def panelist_tables(
    problem: ModelInput, posterior: Posterior, series: pl.DataFrame, limits: Limits
) -> dict[str, pl.DataFrame]:
    panel, own = problem.panel, problem.series
    levels = pl.DataFrame(
        {
            "panelist": panel.panelists[one.panelist],
            "attribute": each.fit.attribute.name,
            "level": x,
        }
        for each in posterior.attributes
        for one, x in zip(each.fit.attribute.series, each.levels.level, strict=True)
    )
    keys = list(PANELIST_ATTRIBUTES.key)
    by_attribute = (
        pl.DataFrame({"panelist": panel.panelists})
        .join(pl.DataFrame({"attribute": [a.name for a in panel.attributes]}), how="cross")
        .join(levels, on=keys, how="left")
        .join(series, on=keys, how="left")
        .sort(keys)
    )
    level = dict(levels.group_by("panelist").agg(pl.mean("level")).rows())
    attributes = series.sort("weight", descending=True).rows_by_key("panelist", named=True)
    at_floor = own.total(
        np.array(
            [
                np.mean(s.scores == f.attribute.ends[0])
                for f in problem.attributes
                for s in f.attribute.compared
            ]
        )
    ) / np.maximum(own.total(np.ones(len(own.slope))), 1)
    comparisons = problem.series.total(problem.series.contrasts)
    information, performance = own.total(own.weight), []
    for j, panelist in enumerate(panel.panelists):
        measures = {name: draws[:, j] for name, draws in posterior.people.overall.items()}
        evidence = Evidence(
            measures, attributes.get(panelist, []), comparisons[j], information[j], at_floor[j]
        )
        row = dict(zip(("verdict", "reasons"), verdict(evidence, limits), strict=True))
        figures = {k: x for name in measures for k, x in summarised(measures[name], name).items()}
        performance.append({"panelist": panelist, "level": level.get(panelist)} | row | figures)
    return PANELIST_PERFORMANCE.named(performance) | PANELIST_ATTRIBUTES.named(by_attribute)
