"""Profiling studies: who scores well, and which products differ on which attributes."""

import numpy as np
import polars as pl

from dagster_taste.analyses.ages import unit_of, with_ages
from dagster_taste.analyses.classical import classical_statistics
from dagster_taste.analyses.controls import with_controls
from dagster_taste.analyses.lots.decisions import lot_comparisons, lot_tables
from dagster_taste.analyses.qualification.answer_key import answer_key, marked_answers
from dagster_taste.analyses.qualification.tables import (
    DEFECT_COUNTS,
    LOT_DECISIONS,
    PANELIST_QUALIFICATION,
    PRODUCT_CHANGES,
    SHELF_LIFE,
    TARGETS,
)
from dagster_taste.analyses.qualification.verdicts import qualification_tables, with_qualification
from dagster_taste.analyses.session_changes.statistics import not_similar, product_changes
from dagster_taste.analyses.shelf_life.statistics import shelf_life
from dagster_taste.errors import FitError
from dagster_taste.reading.log import advice
from dagster_taste.study import Finding, Results, Study
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import (
    PANELIST_ATTRIBUTES,
    PANELIST_MEASUREMENTS,
    PANELIST_PERFORMANCE,
)
from ..priorities import from_known_answers, from_the_model, ranked
from ..settings import ProfileSettings
from ..slips import slip_findings, with_slips_mended
from ..tables import TRAINING_PRIORITIES
from .caveats import caveats
from .contrasts import reduce_scores, steps_and_ends
from .known_answers import duplicates_told_apart, with_accuracy
from .panelists import panelist_tables, series_table
from .posterior import fit_profile, labelled_draws
from .products import order_effects, product_tables
from .stan_data import ModelInput

# Raise it when `panelist_measurements` come to mean something else.
_MEASUREMENT_METHOD = 2


def tally(study: Study[ProfileSettings]) -> Results:
    """Qualification, lots and shelf life, for the studies that have what those need."""
    scores, settings = study.included, study.settings
    key, findings = answer_key(scores, settings), list[Finding]()
    margins = {name: settings.margin_of(name) for name in scores["attribute"].unique()}
    tables = {TARGETS.name: key} if len(key) else {}
    tables |= _qualification(study)
    controls = key.filter(role="control")["product"].to_list()
    if not (controls or scores["time"].count()):
        return Results(tables)
    paired = with_controls(scores, pl.col("product").is_in(controls))
    if controls:
        aged = with_ages(paired, settings).with_columns(both_ways=True)
        spikes = aged.filter(paired["product"].is_in(key.filter(role="spike")["product"].to_list()))
        probability = settings.limits.lot_probability
        tables |= lot_tables(lot_comparisons(aged, margins), probability, set(spikes["product"]))
    if scores["time"].count():
        ageing = shelf_life(paired, margins, unit_of(settings), settings.seed)
        tables, findings = tables | ageing.tables, [*ageing.findings]
    decided = any(len(tables.get(table.name, ())) for table in (LOT_DECISIONS, SHELF_LIFE))
    if decided and not all(margins.values()):
        message = (
            "No lot can pass, and no shelf life be found, until study.toml says how large a "
            "difference matters."
        )
        options = ("For half a point", {"margin": 0.5}), ("For 5% of the scale", {"scale": [0, 10]})
        findings.append(Finding("missing_margin", "warning", message + advice(*options)))
    return Results(tables, tuple(findings))


def _qualification(study: Study[ProfileSettings]) -> dict[str, pl.DataFrame]:
    key = answer_key(study.included, study.settings)
    if not key["attribute"].count():
        return {}
    return qualification_tables(
        marked_answers(study.included, key, study.settings),
        study.settings.limits,
        "reference" if "target" in key["role"] else "spike",
        needs_controls="spike" in key["role"],
    )


def analyse(study: Study[ProfileSettings]) -> Results:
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
    observed_range = float(np.ptp(scores["score"].to_numpy()))
    margins = {name: settings.similarity_margin(name, observed_range) for name in steps}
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
    spikes = answer_key(study.included, settings).filter(role="spike")["product"].n_unique()
    # A round of spikes is followed by its hits and false alarms, and people are meant to change.
    training = 2 * spikes >= study.included["product"].n_unique()
    split = [each.attribute.name for each in problem.attributes if each.split]
    performance = tables[PANELIST_PERFORMANCE.name]
    # On spikes, the model sees only that somebody differs from the rest, who may be worse.
    priorities = [] if training else [*from_the_model(series, performance, split, limits)]
    if known := _qualification(study):
        people = known[PANELIST_QUALIFICATION.name]
        priorities += from_known_answers(people, known[DEFECT_COUNTS.name], limits)
        tables[PANELIST_PERFORMANCE.name] = with_qualification(
            performance, people, limits, training
        )
    tables |= TRAINING_PRIORITIES.named(ranked(priorities))
    changes = Results() if training else product_changes(scores, margins)
    if not training:
        about = {"panelist": panel.panelists, "method": _MEASUREMENT_METHOD}
        tables |= PANELIST_MEASUREMENTS.named(pl.DataFrame(about | problem.series.unpooled()))
        changed = changes.tables[PRODUCT_CHANGES.name]
        tables[PRODUCT_DIFFERENCES.name] = not_similar(differences, changed, scores)
    classical = classical_statistics(scores)
    findings = (
        *changes.findings,
        *slip_findings(scores),
        *caveats(problem, settings, observed_range),
        *duplicates_told_apart(differences, settings),
        *classical.findings,
    )
    return Results(
        tables | classical.tables | changes.tables,
        findings,
        draws=lambda: labelled_draws(panel, posterior),
    )
