"""checks/rules.toml, the calls that make findings and docs/findings.md agree."""

import ast
import string
from pathlib import Path

import pytest

from dagster_taste import kinds
from dagster_taste.reading.log import Unreadable
from dagster_taste.rules import RULES, design_rules, finding
from dagster_taste.study import Finding
from dagster_taste.validation.suites import CHECKS
from docs.findings import findings_page

ROOT = Path(__file__).parents[2]
# What makes a finding, and the values that it supplies itself.
MAKERS = {
    "Finding": set(),
    "finding": set(),
    "log.add": set(),
    "log.add_rows": {"file", "row", "places"},
    "Unreadable": set(),
    "MissingRole": set(),
    "block.unreadable": {"file", "row"},
    "self.unreadable": {"file", "row"},
}
NOT_VALUES = {"file", "row", "severity", "advice", "offer", "detail"}


def calls():
    """Where each is, what it calls, the rule and wording that it names, and the call itself."""
    for file in [*(ROOT / "dagster_taste").glob("**/*.py"), *(ROOT / "assets").glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args and ast.unparse(node.func) in MAKERS:
                first = node.args[0]
                for each in [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]:
                    if isinstance(each, ast.Constant):
                        rule, _, wording = each.value.partition(".")
                        yield f"{file}:{node.lineno}", ast.unparse(node.func), rule, wording, node


CALLS = list(calls())


def test_the_catalogue_has_the_rules_of_the_source_and_no_others():
    assert {rule for _, _, rule, _, _ in CALLS} == set(RULES)


def test_no_finding_is_built_past_the_catalogue():
    assert [place for place, maker, *_ in CALLS if maker == "Finding"] == []


def test_every_wording_is_used():
    used = {(rule, wording) for _, _, rule, wording, _ in CALLS}
    wordings = {(rule.id, wording) for rule in RULES.values() for wording in rule.messages}
    assert wordings == used


def test_each_call_gives_the_values_of_its_template():
    for place, maker, rule, wording, call in CALLS:
        given = {keyword.arg for keyword in call.keywords} | MAKERS[maker]
        if "message" in given or (maker == "finding" and call.args[1:]):
            continue
        template = RULES[rule].messages[wording]
        wanted = {name for _, name, _, _ in string.Formatter().parse(template) if name}
        assert wanted <= given, place
        assert given - wanted <= NOT_VALUES, place


def test_a_call_states_a_severity_only_where_the_rule_has_two():
    for place, maker, rule, _, call in CALLS:
        if "severity" in {keyword.arg for keyword in call.keywords}:
            assert len(RULES[rule].severities) > 1, place
        if maker.lower().endswith(("unreadable", "missingrole")):
            assert "error" in RULES[rule].severities, place


def test_every_rule_has_a_severity_a_check_and_a_remedy():
    of_designs = [r for kind in kinds.registered() for r in design_rules(kind.suites).values()]
    for rule in (*RULES.values(), *of_designs):
        assert rule.stage in ("reading", "design", "analysis"), rule.id
        assert set(rule.severities) <= {"error", "warning", "note"}, rule.id
        assert rule.check is None if rule.stage == "analysis" else rule.check in CHECKS, rule.id
        assert f"| `{rule.id}` | {rule.severities[0]}" in findings_page()
        assert f"| {rule.means} | {rule.remedy} |" in findings_page()


def test_a_finding_takes_its_severity_and_wording_from_the_catalogue():
    message = "b.csv is a copy of a.csv, and counts once."
    assert finding("duplicate_file", file="b.csv", original="a.csv") == Finding(
        "duplicate_file", "note", message, "b.csv"
    )
    assert finding("slip", "Own {words}.", severity="warning", advice=" Look.") == Finding(
        "slip", "warning", "Own {words}. Look."
    )
    assert Unreadable("forgotten_panelist.two_addresses").finding.severity == "error"


def test_what_the_catalogue_lacks_raises():
    with pytest.raises(KeyError, match="no_such_rule"):
        finding("no_such_rule", "A message.")
    with pytest.raises(KeyError, match="no_such_wording"):
        finding("too_large.no_such_wording")
    with pytest.raises(ValueError, match="severity"):
        finding("no_liking", severity="error")


def test_the_page_of_findings_is_current():
    page = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert page == findings_page(), "run `make docs`"
