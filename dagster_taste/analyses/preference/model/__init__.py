"""Fitting a preference trial, and the tables that it fills."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from dagster_taste.analyses.choices import chosen_groups, fit_choices
from dagster_taste.analyses.trial_settings import Effect, TrialSettings
from dagster_taste.inference.sampler import Draws
from dagster_taste.inference.sampling import Fit
from dagster_taste.rules import finding
from dagster_taste.stats.intervals import draws_frame, summarised
from dagster_taste.stats.shares import share_margin
from dagster_taste.study import Finding, Results, Study, listed
from dagster_taste.tables.declaration import Table
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PREFERENCE_WORTHS, PRODUCT_DIFFERENCES
from .. import tables as own
from . import shares
from .bradley_terry import PreferenceModel, chosen_answers, preference_model
from .comparison import compare
from .predictive import PAIR, Predictive

GROUPS: tuple[Effect, ...] = ("batch", "panelist", "pair")
_POOR_FIT = 0.01


def analyse(study: Study[TrialSettings]) -> Results:
    judgements, settings = study.included, study.settings
    margin, answers = share_margin(settings.margin), chosen_answers(judgements)
    chosen = chosen_groups(answers, GROUPS, settings.effects)
    widest = preference_model(answers, [g for g in GROUPS if answers[g].count()])
    model = widest.with_groups(chosen)
    fit = fit_preference(model, settings.seed)
    if fit.failure:
        return Results(FIT_DIAGNOSTICS.named([fit.diagnostics]), failure=fit.failure)

    draws = fit.posterior
    predictive = Predictive.of(model, draws, settings.seed)
    pairs = shares.differences(model, draws, margin)
    tables = PRODUCT_DIFFERENCES.named(shares.with_influence(pairs, answers))
    tables |= PREFERENCE_WORTHS.named(shares.ranking(model, draws))
    tables |= own.PREFERENCE_COUNTS.named(predictive.counts(judgements, []))
    tables |= own.PREFERENCE_POSTERIOR.named(shares.histograms(model, draws, judgements))
    by_level: dict[Effect, Table] = {
        "batch": own.PREFERENCE_BATCHES,
        "panelist": own.PREFERENCE_PANELISTS,
    }
    for group, table in by_level.items():
        within = shares.shares_within(group, model, draws, judgements)
        estimates = table.frame(key | summarised(share) for key, share in within)
        if group in widest.levels:
            counts = predictive.counts(judgements, [group])
            estimates = estimates.update(counts, on=[group, *PAIR])
        tables |= table.named(estimates)
    effects = list(_effects(model, draws, predictive, list(widest.levels)))
    tables |= own.PREFERENCE_EFFECTS.named(effects)

    usable = chosen_groups(answers, GROUPS, None)
    fits = {_name(chosen): (model, fit)}
    nested = [usable[:count] for count in range(len(usable) + 1)]
    for groups in nested:
        if groups != chosen:
            other = widest.with_groups(groups)
            fits[_name(groups)] = other, fit_preference(other, settings.seed, _name(groups))
    converged = {
        name: (fits[name][0].choices, fits[name][1].posterior)
        for name in map(_name, [*nested, chosen])
        if not fits[name][1].failure
    }
    tables |= own.PREFERENCE_MODELS.named(compare(converged))
    tables |= FIT_DIAGNOSTICS.named(each.diagnostics for _, each in fits.values())
    findings = tuple(_caveats(effects, [n for n in fits if n not in converged]))
    worths = partial(draws_frame, {"product": model.products}, worth=model.worths(draws))
    return Results(tables, findings, draws=lambda: {"preference_worths": worths()})


def fit_preference(model: PreferenceModel, seed: int, variant: str = "") -> Fit[Draws]:
    name = f"preference ({variant})" if variant else "preference"
    return fit_choices(model.choices, partial(shares.overall_shares, model), seed, name)


def _name(groups: list[Effect]) -> str:
    return "+".join(groups) or "none"


def _effects(
    model: PreferenceModel, draws: Draws, predictive: Predictive, recorded: list[Effect]
) -> Iterator[dict[str, Any]]:
    yield {"effect": "products", "predictive_p": predictive.p_value([])}
    if model.has_order_effect:
        yield {"effect": "first_served", **summarised(draws["coefficient"][:, -1])}
    sds = dict(zip(model.levels, draws["group_sd"].T, strict=True))
    for group in recorded:
        estimate = summarised(sds[group]) if group in sds else {}
        yield {"effect": group, "predictive_p": predictive.p_value([group]), **estimate}


def _caveats(effects: list[dict[str, Any]], not_compared: list[str]) -> Iterator[Finding]:
    if misfit := [row["effect"] for row in effects if row.get("predictive_p", 1) < _POOR_FIT]:
        yield finding("poor_fit", effects=listed(misfit))
    if not_compared:
        yield finding("model_not_compared", effects=listed(not_compared))
