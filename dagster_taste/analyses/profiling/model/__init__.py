"""Profiling studies: who scores well, and which products differ on which attributes."""

import polars as pl

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.qualification.tables import DEFECT_COUNTS, PANELIST_QUALIFICATION
from dagster_taste.analyses.qualification.training import is_training
from dagster_taste.analyses.qualification.verdicts import (
    qualification_tables as qualification_tables,
)
from dagster_taste.analyses.qualification.verdicts import with_qualification
from dagster_taste.analyses.session_changes.statistics import not_similar
from dagster_taste.analyses.session_changes.tables import PRODUCT_CHANGES
from dagster_taste.errors import FitError
from dagster_taste.report.page import Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import PANELIST_PERFORMANCE
from ..priorities import from_known_answers, from_the_model, ranked
from ..settings import ProfileSettings
from ..slips import slip_findings, with_slips_mended
from ..tables import (
    ATTRIBUTE_MEASUREMENTS,
    PANELIST_ATTRIBUTES,
    PANELIST_MEASUREMENTS,
    TRAINING_PRIORITIES,
)
from .caveats import caveats
from .contrasts import reduce_scores, steps_and_ends
from .known_answers import duplicates_told_apart, with_accuracy
from .panelists import panelist_tables, series_table
from .posterior import fit_profile, labelled_draws
from .products import order_effects, product_tables
from .stan_data import ModelInput

# Raise it when `panelist_measurements` come to mean something else.
_MEASUREMENT_METHOD = 2


def analyse(study: Study[ProfileSettings], earlier: Tables) -> Results:
    settings, limits = study.settings, study.settings.limits
    scores = with_ages(study.included, settings)
    steps = {name: step for name, (step, _) in steps_and_ends(scores, settings).items()}
    scores = with_slips_mended(scores, steps)
    panel = reduce_scores(scores, settings)
    problem = ModelInput.of(panel)
    if problem is None:
        raise FitError(
            "There is nothing to fit: on no attribute did two panelists each give different "
            "scores to different products. Check that the right columns were taken as attributes."
        )
    margins = settings.similarity_margins(scores)
    fit = fit_profile(problem, limits, margins, settings.seed)
    tables = FIT_DIAGNOSTICS.named([fit.diagnostics])
    if fit.failure:
        return Results(tables, failure=fit.failure)
    posterior = fit.posterior
    tables |= product_tables(scores, problem, posterior.attributes, margins, settings)
    tables |= order_effects(panel, posterior.attributes)
    differences = tables[PRODUCT_DIFFERENCES.name]
    series = series_table(problem, posterior, differences, limits)
    tables |= panelist_tables(problem, posterior, series, limits)
    for table in (PANELIST_PERFORMANCE, PANELIST_ATTRIBUTES):
        tables[table.name] = with_accuracy(
            tables[table.name], list(table.key), study.included, margins, settings
        )
    training = is_training(study)
    split = [each.attribute.name for each in problem.attributes if each.split]
    performance = tables[PANELIST_PERFORMANCE.name]
    # On spikes, the model sees only that somebody differs from the rest, who may be worse.
    priorities = [] if training else [*from_the_model(series, performance, split, limits)]
    if (people := earlier.get(PANELIST_QUALIFICATION.name)) is not None:
        priorities += from_known_answers(people, earlier[DEFECT_COUNTS.name], limits)
        tables[PANELIST_PERFORMANCE.name] = with_qualification(
            performance, people, limits, training
        )
    tables |= TRAINING_PRIORITIES.named(ranked(priorities))
    if not training:
        about = {"panelist": panel.panelists, "method": _MEASUREMENT_METHOD}
        tables |= PANELIST_MEASUREMENTS.named(pl.DataFrame(about | problem.series.unpooled()))
        tables |= ATTRIBUTE_MEASUREMENTS.named(
            series.filter("telling").sort("panelist", "attribute")
        )
        changed = earlier.get(PRODUCT_CHANGES.name, PRODUCT_CHANGES.frame())
        tables[PRODUCT_DIFFERENCES.name] = not_similar(differences, changed, scores)
    findings = (
        *slip_findings(scores),
        *caveats(problem, settings, margins),
        *duplicates_told_apart(differences, settings),
    )
    return Results(tables, findings, draws=lambda: labelled_draws(panel, posterior))
