"""The catalogue of rules, from which findings are made.

checks/rules.toml has the rules of reading and of the analyses. The design rules are the Great
Expectations suites beside it.
"""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, Literal, Self

from dagster_taste.study import Finding, Severity

Stage = Literal["reading", "design", "analysis"]

SUITES = resources.files("dagster_taste") / "checks"
_SEVERITIES: dict[str, Severity] = {"critical": "error", "warning": "warning", "info": "note"}


@dataclass(frozen=True)
class Rule:
    id: str
    stage: Stage
    severities: tuple[Severity, ...]
    """The first is the default."""
    check: str | None
    """The asset check that it shows under. A rule of an analysis has none."""
    means: str
    remedy: str
    messages: Mapping[str, str]
    """Templates, by the name of the wording. A lone one is under ""."""

    @classmethod
    def of_entry(cls, rule: str, entry: dict[str, Any]) -> Self:
        severity, message = entry["severity"], entry["message"]
        return cls(
            rule,
            entry["stage"],
            tuple(severity) if isinstance(severity, list) else (severity,),
            entry.get("check"),
            entry["means"],
            entry["remedy"],
            message if isinstance(message, dict) else {"": message},
        )

    @classmethod
    def of_expectation(cls, expectation: dict[str, Any]) -> Self:
        meta = expectation["meta"]
        return cls(
            meta["rule"],
            "design",
            (_SEVERITIES[expectation["severity"]],),
            meta["check"],
            expectation.get("description", ""),
            meta["remedy"],
            {"": f"{meta['message']}: {{places}}. {meta['remedy']}"},
        )


RULES: dict[str, Rule] = {
    rule: Rule.of_entry(rule, entry)
    for rule, entry in tomllib.loads((SUITES / "rules.toml").read_text(encoding="utf-8")).items()
}
"""Those of reading and of the analyses, by id."""
ANALYSIS_RULES = frozenset(rule.id for rule in RULES.values() if rule.stage == "analysis")


def expectations(suites: Iterable[Traversable]) -> list[dict[str, Any]]:
    return [each for suite in suites for each in json.loads(suite.read_bytes())["expectations"]]


def design_rules(suites: Iterable[Traversable]) -> dict[str, Rule]:
    """By id. Another kind's suite may give the same id another threshold, severity or wording."""
    return {rule.id: rule for rule in map(Rule.of_expectation, expectations(suites))}


def finding(
    rule: str | Rule,
    message: str | None = None,
    *,
    file: str | None = None,
    row: int | None = None,
    severity: Severity | None = None,
    advice: str = "",
    offer: dict[str, Any] | None = None,
    **values: object,
) -> Finding:
    """A finding of a rule, whose template is filled in from `values`, `file` and `row`.

    Where a rule has several wordings, `rule` names one, as in "too_large.columns". `advice` is
    appended to the message. An unknown rule or wording raises KeyError.
    """
    wording = ""
    if isinstance(rule, str):
        rule_id, _, wording = rule.partition(".")
        rule = RULES[rule_id]
    severity = severity or rule.severities[0]
    if severity not in rule.severities:
        raise ValueError(f"The rule {rule.id} cannot have the severity {severity}.")
    if message is None:
        message = rule.messages[wording].format(file=file, row=row, **values)
    return Finding(rule.id, severity, message + advice, file, row, offer)
