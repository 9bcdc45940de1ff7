"""The suites as data, and the asset check under which each finding shows."""

import json
from collections.abc import Iterable
from importlib import resources
from importlib.resources.abc import Traversable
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

_ROLE_RULES = (
    "missing_role",
    "ambiguous_role",
    "missing_label",
    "missing_products",
    "ambiguous_layout",
    "unfit_layout",
    "unnamed_factor",
)
AFTER_FITTING = [
    "product_not_estimated",
    "products_changed",
    "panel_split",
    "duplicates_differ",
    "not_in_history",
    "divided_rankings",
    "unknown_scale",
    "poor_fit",
    "attribute_not_fitted",
    "constant_series",
    "panelist_not_estimated",
    "disagreement_not_estimated",
    "scale_use_uncertain",
    "default_margin",
    "missing_margin",
    "one_age",
    "classical_unbalanced",
    "classical_undefined",
    "model_not_compared",
    "answers_taken_as_independent",
    "slip",
]
"""The rules that an analysis raises, as opposed to reading or a suite."""
SUITES = resources.files("dagster_taste") / "checks"


def expectations(suites: Iterable[Traversable]) -> list[dict[str, Any]]:
    return [each for suite in suites for each in json.loads(suite.read_bytes())["expectations"]]


def by_check(
    findings: Iterable[Finding], suites: Iterable[Traversable]
) -> dict[str, list[Finding]]:
    """The findings of reading and validation, under each name in CHECKS."""
    checks = dict.fromkeys(_ROLE_RULES, "required_roles")
    checks |= {each["meta"]["rule"]: each["meta"]["check"] for each in expectations(suites)}
    return {
        name: [f for f in findings if checks.get(f.rule, "readable") == name] for name in CHECKS
    }
