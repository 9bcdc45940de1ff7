"""The asset checks, and the one under which each finding shows."""

from collections.abc import Iterable
from importlib.resources.abc import Traversable

from dagster_taste.rules import RULES, design_rules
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


def by_check(
    findings: Iterable[Finding], suites: Iterable[Traversable]
) -> dict[str, list[Finding]]:
    """The findings of reading and validation, under each name in CHECKS."""
    checks = {rule.id: rule.check for rule in (RULES | design_rules(suites)).values() if rule.check}
    return {
        name: [f for f in findings if checks.get(f.rule, "readable") == name] for name in CHECKS
    }
