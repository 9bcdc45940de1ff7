"""Preference trials: which product people choose."""

from functools import partial

from dagster_taste.analysis.choices import chosen_groups, fit_choices
from dagster_taste.analysis.preference.model import chosen_answers, preference_model
from dagster_taste.analysis.preference.shares import (
    differences,
    overall_shares,
    share_margin,
    shares_within,
)
from dagster_taste.study import Results, Study
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PRODUCT_DIFFERENCES
from dagster_taste.tables.trials import PREFERENCE_BATCHES


def analyse(study: Study) -> Results:
    settings, answers = study.settings, chosen_answers(study.included)
    margin = share_margin(settings)
    groups = chosen_groups(answers, ("batch", "panelist", "pair"), settings.effects)
    model = preference_model(answers, groups)
    fit = fit_choices(model.choices, partial(overall_shares, model), settings.seed, "preference")
    tables = FIT_DIAGNOSTICS.named([fit.diagnostics])
    if fit.failure:
        return Results(tables, failure=fit.failure)
    draws = fit.posterior
    tables |= PRODUCT_DIFFERENCES.named(differences(model, draws, margin))
    tables |= PREFERENCE_BATCHES.named(shares_within("batch", model, draws, answers))
    return Results(tables)
