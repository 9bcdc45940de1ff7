"""Fitting a ranking, and the tables that it fills."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import block_diag, helmert
from scipy.stats import rankdata

from dagster_taste.inference.gate import Mixing, mixing
from dagster_taste.inference.sampler import CHAINS, Draws, Effort
from dagster_taste.inference.sampling import fit_model
from dagster_taste.rules import finding
from dagster_taste.stats.intervals import draws_frame, letters_of, p_highest, summarised
from dagster_taste.stats.repeated import permutation_chi2
from dagster_taste.stats.shares import WORTH_SD, share_margin
from dagster_taste.study import Results, Study, listed
from dagster_taste.tables.records import FIT_DIAGNOSTICS, PREFERENCE_WORTHS, PRODUCT_DIFFERENCES
from dagster_taste.tables.scored import PRODUCT_MEANS
from ..settings import RankingSettings
from ..tables import RANKING_AGREEMENT, RANKING_TESTS
from .friedman import exact_p
from .orders import Orders
from .pairs import differences, widened

_EFFORT = Effort(warmup=200, draws=1000)


def rank_tests(study: Study[RankingSettings]) -> Results:
    tests, agreement = [], []
    for orders in _criteria(study):
        own = orders.by_person
        chi2, freedom, p = permutation_chi2(own)
        exact = exact_p(own)
        test = {"p": exact or p, "method": "exact" if exact else "chi-square", "n": len(own)}
        tests.append({"attribute": orders.attribute, "chi2": chi2, "df": freedom} | test)
        agreement.append(
            _agreement(own).with_columns(
                panelist=pl.Series(orders.panelists), attribute=pl.lit(orders.attribute)
            )
        )
    return Results(RANKING_TESTS.named(tests) | RANKING_AGREEMENT.named(pl.concat(agreement)))


def analyse(study: Study[RankingSettings]) -> Results:
    criteria, margin = _criteria(study), share_margin(study.settings.margin)

    def summarise(draws: Draws) -> tuple[np.ndarray, Mixing]:
        return draws["worth"], mixing(CHAINS, [draws["worth"]])

    fit = fit_model(
        "ranking", _stan_data(criteria), summarise, _EFFORT, study.settings.seed, "ranking"
    )
    tables = FIT_DIAGNOSTICS.named([fit.diagnostics])
    if fit.failure:
        return Results(tables, failure=fit.failure)
    ends = np.cumsum([len(each.products) for each in criteria])[:-1]
    drawn = [
        widened(*each) for each in zip(criteria, np.split(fit.posterior, ends, axis=1), strict=True)
    ]
    worths, pairs, means, divided = [], [], [], []
    for orders, draws in zip(criteria, drawn, strict=True):
        about = {"attribute": orders.attribute, "product": orders.products}
        own, fits = differences(orders, draws, margin)
        if not fits:
            divided.append(orders.attribute)
        pairs.append(own)
        worths.append(
            pl.DataFrame(about | summarised(draws, "worth") | {"p_best": p_highest(draws)}).sort(
                "worth", descending=True
            )
        )
        letters = letters_of(draws.mean(axis=0), own["verdict"].to_numpy())
        raw = {
            "raw_mean": np.nanmean(orders.ranks, axis=0),
            "n": np.sum(~np.isnan(orders.ranks), axis=0),
        }
        means.append(pl.DataFrame(about | raw | {"letters": letters}))
    for table, parts in (
        (PREFERENCE_WORTHS, worths),
        (PRODUCT_DIFFERENCES, pairs),
        (PRODUCT_MEANS, means),
    ):
        tables |= table.named(pl.concat(parts))

    def labelled() -> dict[str, pl.DataFrame]:
        frames = (
            draws_frame({"attribute": o.attribute, "product": o.products}, worth=d)
            for o, d in zip(criteria, drawn, strict=True)
        )
        return {PREFERENCE_WORTHS.name: pl.concat(frames)}

    findings = (finding("divided_rankings", criteria=listed(divided)),) if divided else ()
    return Results(tables, findings, draws=labelled)


def _criteria(study: Study[RankingSettings]) -> list[Orders]:
    criteria = study.included.partition_by("attribute", maintain_order=True)
    return [Orders.of(rows, rest_last=bool(study.settings.blank)) for rows in criteria]


def _stan_data(criteria: list[Orders]) -> dict[str, Any]:
    distinct = [np.unique(each.sets.toarray(), axis=0, return_counts=True) for each in criteria]
    sets = sparse.block_diag([sparse.csr_array(own) for own, _ in distinct], format="csr")
    basis = block_diag(*(helmert(len(each.products)).T for each in criteria))
    return {
        "W": basis.shape[0],
        "K": basis.shape[1],
        "basis": basis,
        "prior_sd": WORTH_SD,
        "wins": np.concatenate(
            [np.bincount(each.winners, minlength=len(each.products)) for each in criteria]
        ),
        "N": sets.shape[0],
        "choices": np.concatenate([counts for _, counts in distinct]),
        "M": sets.nnz,
        "weights": sets.data,
        "columns": sets.indices + 1,
        "row_starts": sets.indptr + 1,
    }


def _agreement(ranks: np.ndarray) -> pl.DataFrame:
    given = ~np.isnan(ranks)
    others = (np.nansum(ranks, axis=0) - ranks) / np.maximum(given.sum(axis=0) - 1, 1)
    ours, theirs = (rankdata(x.round(9), axis=1, nan_policy="omit") for x in (ranks, others))
    ours, theirs = (np.nan_to_num(x - np.nanmean(x, axis=1, keepdims=True)) for x in (ours, theirs))
    size = np.sqrt(np.sum(ours**2, axis=1) * np.sum(theirs**2, axis=1))
    agreement = np.sum(ours * theirs, axis=1) / np.where(size > 0, size, np.nan)
    return pl.DataFrame({"agreement": agreement, "products": given.sum(axis=1)})
