"""The tables of rules. `make docs` writes them to docs/findings.md."""

import json
from collections.abc import Iterable

from dagster_taste.rules import RULES, SUITES, Rule, design_rules

_INTRODUCTION = """\
# Findings

Every rule with its remedy, generated from `checks/` by `make docs`. [Reading](reading.md) says how
files are read.

An error blocks the study; a warning or a note does not. Each cause has one finding, which shows its
first rows. While some rows cannot be read, the design as a whole is not judged. The findings under
[After fitting](#after-fitting) come from `taste run`, not from `taste check`.
"""


def findings_page() -> str:
    sections = [_section("Reading", "Means", (r for r in RULES.values() if r.stage == "reading"))]
    for suite in sorted(SUITES.iterdir(), key=lambda file: file.name):
        if suite.name.endswith(".json"):
            title = json.loads(suite.read_bytes())["meta"]["title"]
            sections.append(_section(title, "Expects", design_rules([suite]).values()))
    of_analyses = (rule for rule in RULES.values() if rule.stage == "analysis")
    return "\n".join([_INTRODUCTION, *sections, _section("After fitting", "Means", of_analyses)])


def _section(title: str, third_column: str, rules: Iterable[Rule]) -> str:
    rows = (f"| `{r.id}` | {', '.join(r.severities)} | {r.means} | {r.remedy} |\n" for r in rules)
    header = f"| Rule | Severity | {third_column} | Remedy |\n|---|---|---|---|\n"
    return f"## {title}\n\n{header}{''.join(rows)}"


if __name__ == "__main__":
    print(findings_page(), end="")
