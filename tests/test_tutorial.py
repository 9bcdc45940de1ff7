"""The tutorial's commands run on an empty lab, and print what it says."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import polars as pl
from click.testing import CliRunner

from dagster_taste.cli import main

DOCS = Path(__file__).parents[1] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")


def run(command):
    program, *arguments = shlex.split(command)
    if program == "cp":
        filled, plan = map(pl.read_csv, arguments)
        assert filled.columns == plan.columns
        assert filled[:, :6].equals(plan[:, :6]), "the practice sheet is not this plan's"
    if program != "taste":
        return subprocess.check_output(["sh", "-c", command], text=True)
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_reader_can_follow_it(tmp_path, monkeypatch, without_dagster):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TASTE_LAB", raising=False)
    shutil.copytree(DOCS / "practice", "docs/practice")
    output = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "sh":
            for command in re.findall(r".*<<END\n(?s:.*?)\nEND|.+", block.replace("\\\n", "")):
                output = run(command)
        else:
            shown = (DOCS / "practice/week-1.csv").read_text() if language == "csv" else output
            assert [line for line in block.splitlines() if line not in shown] == [], shown

    assert [path for path in re.findall(r"`(lab/\S*)`", TUTORIAL) if not Path(path).exists()] == []
    query = "select study, panelist from panelist_performance where verdict = 'flag' order by all"
    flagged = run(f'taste sql --csv "{query}"').split()[1:]
    assert flagged == ["week-1,Dev", "week-1,Gus", "week-2,Gus"]
