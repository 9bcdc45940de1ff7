"""Telling a round of training from a profile that holds a spike or two."""

from dagster_taste.study import Study
from .answer_key import answer_key
from .settings import KnownAnswerSettings


def is_training(study: Study[KnownAnswerSettings]) -> bool:
    """A round of spikes is judged by its hits and false alarms, and is meant to change people."""
    spikes = answer_key(study.included, study.settings).filter(role="spike")["product"].n_unique()
    return 2 * spikes >= study.included["product"].n_unique()
