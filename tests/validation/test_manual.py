"""The manual shows every setting, and its examples of files read."""

import re
import textwrap
import tomllib
from pathlib import Path

import pytest

from dagster_taste import kinds
from dagster_taste.studies.reading import read_study
from dagster_taste.studies.settings import study_settings

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/input.md").read_text(encoding="utf-8")


def test_every_setting_is_explained():
    pages = (page for page in (ROOT / "docs").glob("*.md") if "generated" not in text(page)[:200])
    shown = set(re.findall(r"(?:^|[`\[])(\w+)(?:[`\].]| =)", "\n".join(map(text, pages)), re.M))
    assert {key for kind in kinds.registered() for key in kind.settings.model_fields} <= shown


def test_the_example_of_settings_reads():
    example = text(ROOT / "docs/settings.md").split("```toml")[1].split("```")[0]
    assert study_settings(tomllib.loads(example)).panel == "chocolate"


def text(page):
    return page.read_text(encoding="utf-8")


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
