"""The suites as data, and the asset check under which each finding shows."""

import functools
import json
from importlib import resources
from typing import Any

from dagster_taste.study import Finding

CHECKS: dict[str, str] = {
    "readable": "The files and study.toml can be read, and every score is a number.",
    "required_roles": "Each role that the study needs has one column, filled on every row.",
    "scores_within_scale": "Scores lie on the scale, and choices name a product that was served.",
    "servings_answered_once": "No serving has two answers.",
    "enough_panelists_and_products": "There are enough panelists, products and replicates.",
    "connected_design": "Every product can be compared with every other.",
    "completeness": "Nobody missed servings, and every attribute was scored throughout.",
    "order_balance": "Serving position is not confounded with product.",
    "plausibility": "No flat or copied ballots, constant attributes or misspelt labels.",
}

_ROLE_RULES = ("missing_role", "ambiguous_role", "missing_label", "missing_products")
_FOLDER = resources.files("dagster_taste") / "checks"


def suite_name(kind: str) -> str:
    return kind if kind in ("profile", "preference", "same-different") else "forced-choice"


def load_suite(kind: str) -> dict[str, Any]:
    """A kind's own expectations, followed for a trial by those that all trials share."""
    suite = _read(f"{suite_name(kind)}.json")
    if kind != "profile":
        suite["expectations"] += _read("trial.json")["expectations"]
    return suite


def _read(file: str) -> dict[str, Any]:
    return json.loads((_FOLDER / file).read_text(encoding="utf-8"))


def check_of(finding: Finding) -> str:
    """The name in CHECKS for a finding of reading or validation."""
    return _checks_by_rule().get(finding.rule, "readable")


@functools.cache
def _checks_by_rule() -> dict[str, str]:
    files = [file.name for file in _FOLDER.iterdir() if file.name.endswith(".json")]
    return dict.fromkeys(_ROLE_RULES, "required_roles") | {
        expectation["meta"]["rule"]: expectation["meta"]["check"]
        for name in files
        for expectation in _read(name)["expectations"]
    }
