"""A difference-from-control study's entries as scores."""

from dataclasses import replace

import polars as pl

from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, RowFormat
from dagster_taste.ingest.log import Log, Unreadable, advice
from dagster_taste.ingest.scores import SCORED, tidy_scores
from dagster_taste.quality.controls import check_controls
from dagster_taste.quality.settings import QualitySettings
from dagster_taste.study import listed
from .control import controls_of


def claim(contents: Contents) -> Claim:
    """Its files look like a profile's, so study.toml has to name it."""
    return Claim.NONE


def row_format(contents: Contents) -> RowFormat:
    return replace(SCORED, tidy=_tidy)


def _tidy(entries: Entries, settings: QualitySettings, log: Log) -> pl.DataFrame:
    scores = tidy_scores(entries, settings, log)
    products = (
        scores["product"]
        .value_counts()
        .sort("count", "product", descending=[True, False])["product"]
    )
    if scores.is_empty():
        return scores
    if not (controls := controls_of(scores, settings)):
        message = f"The blind control is not known. The products are {listed(products, 12)}."
        guess = (f"If it is {products[0]}", {"control": products[0]})
        raise Unreadable("missing_control", message + advice(guess))
    check_controls(scores, controls, settings, log)
    return scores
