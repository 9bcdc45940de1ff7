"""The statistics: plain functions from a validated study to result frames."""

from importlib import import_module

from dagster_taste.errors import FitError
from dagster_taste.study import Results, Study

MODEL_VERSION = "1"
"""Part of every study's fingerprint: raise it when the same files would give other results."""

# Imported on use, so that asking for the version above costs nothing.
_MODULES = {"profile": "profile", "preference": "preference", "same-different": "same_different"}


def analyse(study: Study) -> Results:
    if study.blocked or study.kind is None:
        raise FitError(f"{study.name} is blocked by its findings, so it cannot be fitted.")
    module = _MODULES.get(study.kind, "forced_choice")
    results: Results = import_module(f"{__name__}.{module}").analyse(study)
    return results
