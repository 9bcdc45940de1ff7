"""docs/input.md shows every setting, and its examples read."""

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

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/input.md").read_text(encoding="utf-8")


def test_every_setting_is_shown():
    example = MANUAL.split("```toml")[1].split("```")[0]
    shown = tomllib.loads(example)
    assert set(shown) == {key for kind in kinds.registered() for key in kind.settings.model_fields}
    assert study_settings(shown).limits.model_dump() == shown["limits"]
    assert shown["limits"] == Limits().model_dump()
    assert {*Columns.model_fields, *Exclusion.model_fields} <= set(re.findall(r"\w+", example))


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
