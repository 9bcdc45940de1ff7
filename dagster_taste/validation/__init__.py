"""Design validation: the suites in checks/, run by Great Expectations on a study's rows."""

from dataclasses import replace

from dagster_taste.study import Study
from dagster_taste.validation import forced_choice, preference, profile, same_different
from dagster_taste.validation.suites import CHECKS, check_of, load_suite, suite_name

__all__ = ["CHECKS", "check_of", "validate"]

# What each suite in checks/ looks at.
_FRAMES = {
    "profile": profile.frames,
    "preference": preference.frames,
    "same-different": same_different.frames,
    "forced-choice": forced_choice.frames,
}


def validate(study: Study) -> Study:
    """The study with the findings of its kind's suite appended."""
    if study.kind is None or (study.blocked and study.rows.is_empty()):
        return study
    # Great Expectations takes seconds to import.
    from dagster_taste.validation.engine import run_suite

    findings = run_suite(load_suite(study.kind), _FRAMES[suite_name(study.kind)](study))
    return replace(study, findings=(*study.findings, *findings))
