"""Each benchmark still runs. At these sizes its figures mean nothing."""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

from dagster_taste.cli import main

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
TINY = {
    "calibrate_consumers": "--runs 1 --only consumer",
    "calibrate_history": "--runs 1 --attributes 2",
    "calibrate_power": "--runs 1 --only '20 × 2 × 1, a difference of 1' 'triangle, 12 × 5, d′ 1.5'",
    "calibrate_profiles": "--runs 1 --only faults",
    "calibrate_quality": "--runs 1",
    "calibrate_standing": "--runs 1 --only answers drift",
    "calibrate_tests": "--runs 1",
    "calibrate_trials": "--runs 1 --only 'preference, 30 × 3 in 4 batches, share 0.5'",
    # It waits minutes for a killed worker to be missed, so it is only loaded.
    "celery_workers": "--help",
    "daily_log": "--days 1 --kills 0",
    "faults": "--kills 1 --aimed 0",
    # It installs everything afresh, so it is only loaded.
    "first_run": "--help",
    "large_lab": "--studies 2 --repeats 1",
    # The smallest study at a limit takes a minute.
    "limits": "--only same-different --minutes 0",
    "overhead": "--studies 2 --jobs 1",
    "reading": "--scores 6000 --only wide long headers paths workbook",
    "real_studies": "--runs 1 --studies 1",
    "repeat_2012": "--runs 2 --only 1",
    "shapes": "--only growth --kinds identification 'split log' --through check",
    "speed": "--only commands --repeats 1 --copies 1",
}
NEED_SHARED = {"real_studies", "repeat_2012", "speed"}


def test_none_is_left_out():
    assert {file.stem for file in BENCHMARKS.glob("*.py")} == {*TINY, "harness", "processes"}


def has_lmer():
    command = ["Rscript", "-e", "library(lmerTest)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


@pytest.fixture
def in_this_process(monkeypatch):
    """A new process for each `taste` would spend most of its time on imports."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    processes = import_module("processes")
    measure = processes.measure

    def invoke(command, variables):
        if command[0] != str(processes.TASTE):
            return measure(command, variables)
        result = CliRunner().invoke(main, command[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return processes.Cost(1, 1, 1, 0, result.output)

    monkeypatch.setattr(processes, "measure", invoke)
    monkeypatch.setenv("WORKERS", "1")
    # A script may change it.
    monkeypatch.setenv("TMPDIR", tempfile.gettempdir())


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize("name", TINY)
def test_it_runs(name, request, monkeypatch, capsys, without_dagster):
    if name == "faults":
        without_dagster.add("tea")
    if name in NEED_SHARED:
        request.getfixturevalue("shared")
    if name == "speed" and not has_lmer():
        pytest.skip("needs R with lmerTest")
    if name == "celery_workers":
        pytest.importorskip("dagster_celery")
    monkeypatch.chdir(BENCHMARKS.parent)
    monkeypatch.setattr(sys, "argv", [name, *shlex.split(TINY[name])])
    try:
        runpy.run_path(os.fspath(BENCHMARKS / f"{name}.py"), run_name="__main__")
    except SystemExit as end:
        assert not end.code, capsys.readouterr()
    assert capsys.readouterr().out
