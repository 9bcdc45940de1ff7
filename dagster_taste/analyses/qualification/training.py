"""Telling a round of training from a profile that holds a spike or two."""

import polars as pl

from dagster_taste.report.page import Tables
from dagster_taste.study import Study
from .answer_key import answer_key
from .settings import KnownAnswerSettings


def is_training(study: Study[KnownAnswerSettings]) -> bool:
    """A round of spikes is judged by its hits and false alarms, and is meant to change people."""
    return _mostly_spikes(answer_key(study.included, study.settings), study.included)


def was_training(tables: Tables) -> bool:
    """The same, from what was published."""
    return _mostly_spikes(tables["targets"], tables["product_means"])


def _mostly_spikes(key: pl.DataFrame, served: pl.DataFrame) -> bool:
    spikes = key.filter(role="spike")["product"].n_unique()
    return spikes > 0 and 2 * spikes >= served["product"].n_unique()
