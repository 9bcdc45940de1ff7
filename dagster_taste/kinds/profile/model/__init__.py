"""Profiling studies: who scores well, and which products differ on which attributes."""

import numpy as np
import polars as pl

from dagster_taste.errors import FitError
from dagster_taste.quality.ageing import unit_of, with_ages, with_baseline
from dagster_taste.quality.answer_key import answer_key, marked_answers
from dagster_taste.quality.changes import product_changes
from dagster_taste.quality.lots import gaps_from_control, lot_tables
from dagster_taste.quality.qualification import qualification_tables, with_qualification
from dagster_taste.quality.shelf_life import shelf_life_tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.quality import PANELIST_QUALIFICATION, TARGETS
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import (
    PANELIST_ATTRIBUTES,
    PANELIST_MEASUREMENTS,
    PANELIST_PERFORMANCE,
)
from ..classical import classical_statistics
from ..settings import ProfileSettings
from .caveats import caveats
from .contrasts import reduce_scores
from .known_answers import duplicates_told_apart, with_accuracy
from .measurements import measurements
from .panelists import panelist_tables
from .posterior import fit_profile, labelled_draws
from .products import order_effects, product_tables
from .stan_data import Problem

_IF_AGEING = (
    "The change counts as tasters' noise. If the samples were ageing, give their age in a column, "
    "and name it under [columns] as time."
)


def tally(study: Study[ProfileSettings]) -> Results:
    """Qualification, lots and shelf life, for the studies that have what those need."""
    scores, settings = study.included, study.settings
    key, aged, margins = answer_key(scores, settings), with_ages(scores, settings), _margins(study)
    tables = {TARGETS.name: key} if len(key) else {}
    tables |= _qualification(study)
    if controls := key.filter(role="control")["product"].to_list():
        is_control, is_spike = (
            scores["product"].is_in(names)
            for names in (controls, key.filter(role="spike")["product"].to_list())
        )
        gaps = gaps_from_control(aged, aged.filter(is_control)["product"].unique().to_list())
        spikes = tuple(aged.filter(is_spike)["product"].unique())
        tables |= lot_tables(gaps, margins, settings.limits.lot_probability, not_lots=spikes)
    if scores["time"].count():
        tables |= shelf_life_tables(
            with_baseline(scores, controls), margins, unit_of(settings), settings.seed
        )
    return Results(tables)


def _margins(study: Study[ProfileSettings]) -> dict[str, float]:
    scores = study.included
    observed_range = float(np.ptp(scores["score"].to_numpy()))
    return {a: study.settings.margin_of(a, observed_range) for a in scores["attribute"].unique()}


def _qualification(study: Study[ProfileSettings]) -> dict[str, pl.DataFrame]:
    key = answer_key(study.included, study.settings)
    if not key["attribute"].count():
        return {}
    noun = "reference" if "target" in key["role"] else "spike"
    return qualification_tables(
        marked_answers(study.included, key, study.settings), study.settings.limits, noun
    )


def analyse(study: Study[ProfileSettings]) -> Results:
    settings = study.settings
    scores = with_ages(study.included, settings)
    panel = reduce_scores(scores, settings)
    problem = Problem.of(panel)
    if problem is None:
        raise FitError(
            "There is nothing to fit: on no attribute did two panelists each give different "
            "scores to different products. Check that the right columns were taken as attributes."
        )
    fit = fit_profile(problem, settings.seed)
    tables = FIT_DIAGNOSTICS.named([fit.diagnostics])
    if fit.failure:
        return Results(tables, failure=fit.failure)
    posterior = fit.posterior
    tables |= product_tables(scores, problem, posterior.attributes, settings)
    tables |= order_effects(panel, posterior.attributes)
    spikes = answer_key(study.included, settings).filter(role="spike")["product"].n_unique()
    # A round of spikes is followed by its hits and false alarms, and people are meant to change.
    training = 2 * spikes >= study.included["product"].n_unique()
    if not training:
        tables |= PANELIST_MEASUREMENTS.named(measurements(problem, posterior))
    differences = tables[PRODUCT_DIFFERENCES.name]
    tables |= panelist_tables(problem, posterior, differences, settings.limits)
    margins = differences.select("attribute", "margin").unique()
    for table in (PANELIST_PERFORMANCE, PANELIST_ATTRIBUTES):
        tables[table.name] = with_accuracy(
            tables[table.name], list(table.key), study.included, margins, settings
        )
    if known := _qualification(study):
        performance = tables[PANELIST_PERFORMANCE.name]
        tables[PANELIST_PERFORMANCE.name] = with_qualification(
            performance, known[PANELIST_QUALIFICATION.name], training
        )
    changes = Results() if training else product_changes(scores, _margins(study), 2, _IF_AGEING)
    classical = classical_statistics(scores)
    observed_range = float(np.ptp(scores["score"].to_numpy()))
    findings = (
        *changes.findings,
        *caveats(problem, posterior.panel, settings, observed_range),
        *duplicates_told_apart(differences, settings),
        *classical.findings,
    )
    return Results(
        tables | classical.tables | changes.tables,
        findings,
        draws=lambda: labelled_draws(panel, posterior),
    )
