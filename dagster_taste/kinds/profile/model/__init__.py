"""Profiling studies: who scores well, and which products differ on which attributes."""

import numpy as np

from dagster_taste.errors import FitError
from dagster_taste.study import Results, Study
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


def analyse(study: Study[ProfileSettings]) -> Results:
    scores, settings = study.included, study.settings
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
    tables |= PANELIST_MEASUREMENTS.named(measurements(problem, posterior))
    differences = tables[PRODUCT_DIFFERENCES.name]
    tables |= panelist_tables(problem, posterior, differences, settings.limits)
    margins = differences.select("attribute", "margin").unique()
    for table in (PANELIST_PERFORMANCE, PANELIST_ATTRIBUTES):
        tables[table.name] = with_accuracy(
            tables[table.name], list(table.key), scores, margins, settings
        )
    classical = classical_statistics(scores)
    observed_range = float(np.ptp(scores["score"].to_numpy()))
    findings = (
        *caveats(problem, posterior.panel, settings, observed_range),
        *duplicates_told_apart(differences, settings),
        *classical.findings,
    )
    return Results(
        tables | classical.tables, findings, draws=lambda: labelled_draws(panel, posterior)
    )
