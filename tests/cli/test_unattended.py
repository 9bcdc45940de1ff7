"""Forgetting, faults and company. Same/different trials need no sampler, so they are quick."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import dagster as dg
import duckdb
import psutil
import pytest
from click.testing import CliRunner

from dagster_taste import build_definitions
from dagster_taste.cli import main
from dagster_taste.lab import forget, steps
from dagster_taste.lab.backlog import backlog
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse import files
from dagster_taste.lab.warehouse.query import query
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.orchestration.runner import run_backlog
from dagster_taste.studies import fitting
from tests.helpers import trial

TASTE = str(Path(sys.executable).with_name("taste"))


def taste(lab, *arguments):
    arguments = ["--lab", lab.root, *arguments, *(["--jobs", 1] if arguments[0] == "run" else [])]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def answers(lab):
    return dict(query(lab, "select study, count(*) from judgements group by all").rows)


def contents(lab):
    return {path: path.is_file() and path.read_bytes() for path in lab.root.rglob("*")}


def statuses(lab):
    with lab_instance(lab) as instance:
        return [run.status.value for run in instance.get_runs()]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    lab = Lab.at(tmp_path_factory.mktemp("unattended"))
    lab.create()
    trial(lab.inbox / "tea.csv")
    assert taste(lab, "run").exit_code == 0
    return lab


@pytest.fixture
def lab(published, tmp_path):
    return Lab.at(shutil.copytree(published.root, tmp_path / "lab"))


def test_forget_leaves_only_the_files_until_the_study_is_given_again(lab, tmp_path):
    source = trial(tmp_path / "R&D.csv", "Wilhelmina")
    taste(lab, "run", source)
    # A blocked study is named in the digest, and its findings quote the file.
    source.write_text(source.read_text() + "\nP1,Black,Black,Wilhelmina")
    assert taste(lab, "run", source).exit_code == 1
    with lab_instance(lab) as instance:
        job = build_definitions(lab.root).resolve_job_def("taste_write_digest")
        job.execute_in_process(instance=instance)

    def holders():
        return {path for path, data in contents(lab).items() if data and b"Wilhelmina" in data}

    assert {"index.db", "latest.html"} <= {path.name for path in holders()}
    result = taste(lab, "forget", "R&D")
    assert holders() == {lab.inbox / "R&D.csv", *lab.archive.glob("*/R&D.csv")}
    assert all(str(path) in result.stdout for path in holders())
    assert not any(lab.study_folder("R&D").glob("*.zip"))
    index = (lab.reports / "index.html").read_text()
    assert "tea/index.html" in index
    assert "R&amp;D" not in index
    with lab_instance(lab) as instance:
        (run,) = instance.get_runs()
        assert instance.get_dynamic_partitions("taste_studies") == ["tea"]
        latest = instance.get_latest_materialization_event(dg.AssetKey(["taste", "fit"]))
        assert latest.run_id == run.run_id

    steps.record_failure(lab, "R&D", "A run that was under way.")
    assert taste(lab, "run", lab.inbox).exit_code == 0
    assert query(lab, "select study from studies").rows == [("tea",)]
    assert taste(lab, "run", trial(source, answers=20)).exit_code == 0
    assert answers(lab) == {"tea": 36, "R&D": 60}
    assert taste(lab, "forget", "no such study").exit_code == 2


def test_the_next_run_finishes_an_interrupted_forget(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(forget, "rewrite_without", lambda *_: signal.raise_signal(signal.SIGINT))
        assert taste(lab, "forget", "tea").exit_code == 130
    assert taste(lab, "run").exit_code == 0
    assert (answers(lab), list(lab.reports.rglob("*.html"))) == ({}, [])


@pytest.mark.parametrize("kilobytes", [20, 500])
def test_a_full_disk_is_a_message_and_the_next_run_replaces_the_rows(lab, kilobytes):
    trial(lab.inbox / "tea.csv", answers=5)
    before, limits = lab.results.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1000, limits[1]))
    try:
        result = taste(lab, "run")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.exit_code, "Error: " in result.stderr) == (1, True)
    assert lab.results.read_bytes() == before
    assert taste(lab, "run").exit_code == 0
    assert answers(lab) == {"tea": 15}
    assert set(statuses(lab)) <= {"SUCCESS", "FAILURE"}


@pytest.mark.parametrize("private", [True, False])
def test_a_newer_lab_is_refused_byte_for_byte(lab, tmp_path, private):
    with files.writing(lab) as connection:
        connection.execute("update taste.format set version = version + 1")
    if not private:
        shutil.rmtree(lab.private)
    before = contents(lab)
    for command in (
        ("run", trial(tmp_path / "new.csv")),
        ("forget", "tea"),
        ("export", "tea", "--out", tmp_path / "tea.xlsx"),
        ("sql", "from studies"),
        ("demo",),
    ):
        result = taste(lab, *command)
        assert (result.exit_code, "Upgrade" in result.stderr) == (1, True)
    assert contents(lab) == before


def test_term_is_recorded_as_an_interrupt(lab, monkeypatch):
    monkeypatch.setattr(fitting, "fit", lambda _: signal.raise_signal(signal.SIGTERM))
    trial(lab.inbox / "tea.csv", answers=5)
    assert taste(lab, "run").exit_code == 130
    assert (backlog(lab), "STARTED" in statuses(lab)) == (["tea"], False)


def test_a_study_whose_worker_died_is_recorded_as_failed(lab, monkeypatch):
    monkeypatch.setattr("dagster_taste.orchestration.runner.run_on_workers", lambda *_: ["a"])
    for name in "ab":
        trial(lab.inbox / f"{name}.csv")
    run_backlog(lab, None, print, jobs=2)
    failed = "select study, message like '%died%' from studies where status = 'failed'"
    assert query(lab, failed).rows == [("a", True)]


@pytest.mark.usefixtures("without_dagster")
def test_a_dead_worker_is_replaced_and_all_die_with_the_command(lab):
    for name in "abcd":
        trial(lab.inbox / f"{name}.csv")
    command = [TASTE, "run", "--lab", lab.root, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if "a: Reading" in line)
        (server,) = (child for child in psutil.Process(run.pid).children() if child.children())
        min(server.children(), key=lambda worker: (worker.create_time(), worker.pid)).kill()
        assert next(line for line in run.stderr if "c: Reading" in line)
        started = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        # It ends only when no process is left that could write to it.
        run.stderr.read()
    assert len(started) >= 4
    assert "STARTED" in statuses(lab)
    assert not {"c", "d"} & set(answers(lab))
    assert taste(lab, "run").exit_code == 0
    assert set(answers(lab)) == {"tea", *"abcd"}
    assert set(statuses(lab)) == {"SUCCESS", "FAILURE"}


def test_four_runs_at_once_land_under_an_open_reader(lab, tmp_path):
    with duckdb.connect(lab.results, read_only=True) as reader:
        runs = [
            subprocess.Popen(
                [TASTE, "run", trial(tmp_path / f"{n}.csv", answers=n)],
                env=os.environ | {"TASTE_LAB": str(lab.root)},
            )
            for n in (5, 6, 7, 8)
        ]
        assert [run.wait() for run in runs] == [0] * 4
        assert reader.sql("select count(*) from judgements").fetchall() == [(36,)]
    assert answers(lab) == {"tea": 36, "5": 15, "6": 18, "7": 21, "8": 24}
    assert statuses(lab) == ["SUCCESS"] * 5
