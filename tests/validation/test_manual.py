"""docs/input.md shows every setting, and docs/rules.md every rule with its remedy."""

import re
import textwrap
import tomllib
from pathlib import Path

import pytest

from dagster_taste import kinds
from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.settings import Columns, Exclusion
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.settings import study_settings
from dagster_taste.validation.suites import AFTER_FITTING, CHECKS, expectations

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/input.md").read_text(encoding="utf-8")
RULES = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
ROWS = [line.strip("| ").split(" | ") for line in RULES.splitlines() if line.startswith("| `")]


def remedies(rule):
    return [row[-1] for row in ROWS if f"`{rule}`" in row[0] and len(row) > 2]


def test_every_setting_is_shown():
    example = MANUAL.split("```toml")[1].split("```")[0]
    shown = tomllib.loads(example)
    assert set(shown) == {key for kind in kinds.registered() for key in kind.settings.model_fields}
    assert study_settings(shown).limits.model_dump() == shown["limits"]
    assert shown["limits"] == Limits().model_dump()
    assert {*Columns.model_fields, *Exclusion.model_fields} <= set(re.findall(r"\w+", example))


@pytest.mark.parametrize("kind", kinds.names())
def test_every_expectation_has_a_check_and_its_remedy(kind):
    for expectation in expectations(kinds.named(kind).suites):
        meta = expectation["meta"]
        assert meta["check"] in CHECKS
        assert meta["remedy"] in remedies(meta["rule"])


def test_every_rule_in_the_source_has_a_remedy():
    raised = re.compile(r'(?:Finding|Unreadable|log\.add|log\.add_rows)\(\s*"([\w-]+)"')
    sources = (ROOT / "dagster_taste").rglob("*.py")
    rules = {rule for file in sources for rule in raised.findall(file.read_text(encoding="utf-8"))}
    assert {"too_large", "panel_split", "not_a_number"} <= rules
    assert [rule for rule in sorted(rules) if not remedies(rule)] == []


def test_the_rules_of_fitting_are_known_as_such():
    table = RULES.split("## After fitting")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(AFTER_FITTING)


@pytest.mark.parametrize(
    "example", MANUAL.split("## Layouts")[1].split("\n## ")[0].split("\n**")[1:8]
)
def test_each_example_of_a_layout_reads(example, tmp_path):
    blocks = list(map(textwrap.dedent, re.findall(r"(?:\n    .*)+", example)))
    toml, file = blocks.pop() if "=" in blocks[-1] else "", tmp_path / "Ann/Classic.csv"
    file.parent.mkdir()
    file.write_text(blocks[0] if blocks else "Sweet,Bitter\n5,6")
    study = read_study(tmp_path, given=tomllib.loads(toml))
    assert (study.findings, len(study.rows) > 0) == ((), True)
