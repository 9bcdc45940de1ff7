"""Design validation: the suites in checks/, run by Great Expectations on a study's rows."""

from dataclasses import replace

from dagster_taste.study import Study
from dagster_taste.validation import preference, profile
from dagster_taste.validation.suites import CHECKS, check_of, load_suite

__all__ = ["CHECKS", "check_of", "validate"]

# What each kind's suite looks at. The suite is checks/<kind>.json.
_FRAMES = {"profile": profile.frames, "preference": preference.frames}


def validate(study: Study) -> Study:
    """The study with the findings of its kind's suite appended."""
    if study.kind is None or (study.blocked and study.rows.is_empty()):
        return study
    # Great Expectations takes seconds to import.
    from dagster_taste.validation.engine import run_suite

    findings = run_suite(load_suite(study.kind), _FRAMES[study.kind](study))
    return replace(study, findings=(*study.findings, *findings))
