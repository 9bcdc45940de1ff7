"""run, sql and ui, as a user meets them."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from dagster_taste.cli import main

CLEAN = Path(__file__).parents[1] / "cases" / "clean.csv"
SAME_DIFFERENT = "panelist,product_a,product_b,answer\n" + "".join(
    f"P{n},{a},{b},{'same' if a == b else 'different'}\n"
    for n in range(6)
    for a in "AB"
    for b in "AB"
)
TASTE = Path(sys.executable).with_name("taste")


def taste(*arguments, **variables):
    command = [TASTE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def invoke(*arguments, **variables):
    return CliRunner().invoke(main, list(map(str, arguments)), env=variables)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    bad = folder / "bad\x1b[2J"
    bad.mkdir()
    (bad / "study.toml").write_text("scale = [0, 10]")
    (bad / "scores.csv").write_text(CLEAN.read_text().replace(",B 7,6.2,", ",B 7,77,", 1))
    return folder / "lab", taste("run", bad, CLEAN, "--lab", folder / "lab")


@pytest.fixture
def lab(first_run):
    return first_run[0]


def test_run_publishes_one_study_and_explains_the_other(first_run):
    lab, result = first_run
    assert f"Report: {lab / 'reports' / 'clean' / 'index.html'}" in result.stdout
    assert result.returncode == 1
    for part in ("clean: published", "Panel:", "Products:", r"bad\x1b[2J: blocked", "row 3", "77"):
        assert part in result.stdout
    for noise in ("\x1b", "Traceback", "Warning:", "STEP_"):
        assert noise not in result.stdout + result.stderr


def test_a_second_run_reports_without_importing_dagster(lab):
    result = taste("run", CLEAN, TASTE_LAB=str(lab), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "duckdb" in imported
    assert not {"dagster", "altair", "cmdstanpy", "great_expectations"} & imported
    assert "nothing was fitted" in result.stdout
    assert "blocked (unchanged)" in result.stdout
    assert invoke("run", "--lab", lab).exit_code == 1


def test_help_imports_nothing_heavy():
    result = taste("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not {"dagster", "polars", "duckdb", "numpy", "pydantic"} & imported


def test_the_lab_option_goes_before_or_after_and_beats_the_variable(lab):
    query = ("sql", "select count(*) as n from scores", "--csv")
    for arguments in (("--lab", lab, *query), (*query, "--lab", lab)):
        assert invoke(*arguments, TASTE_LAB="elsewhere").output == "n\n144\n"


def test_a_table_shows_every_row(lab):
    lines = invoke("--lab", lab, "sql", "from scores").output.splitlines()
    assert (len(lines), lines[-1]) == (147, "(144 rows)")


def test_mistakes_are_messages(lab, tmp_path):
    (tmp_path / "lab.toml").write_text("scael = 1")
    for arguments, status, words in (
        (("--lab", lab, "sql", "from scoers"), 2, "scores"),
        (("--lab", tmp_path, "sql", "select 1"), 1, "no results"),
        (("--lab", lab, "run", "--name", "x"), 2, "exactly one PATH"),
        (("--lab", tmp_path, "run"), 1, "did you mean 'scale'"),
    ):
        result = invoke(*arguments)
        assert (result.exit_code, words in result.stderr) == (status, True), result.output


def test_the_ui_shows_the_runs_publishes_a_dropped_file_and_stops_all_its_processes(lab, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert invoke("--lab", lab, "ui", "--port", port).exit_code == 2
    (lab / "lab.toml").write_text("settle_seconds = 1")
    # Dropped now, the sensor's first tick sees it.
    (lab / "inbox" / "dropped.csv").write_text(SAME_DIFFERENT)
    command = [TASTE, "--lab", lab, "ui", "--port", port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as ui:
        try:
            assert f"http://127.0.0.1:{port}" in ui.stdout.readline()
            query = "{ runsOrError { ... on Runs { results { status } } } assetNodes { id } }"
            request = urllib.request.Request(
                f"http://127.0.0.1:{port}/graphql",
                json.dumps({"query": query}).encode(),
                {"Content-Type": "application/json"},
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(request, timeout=60) as response:
                data = json.load(response)["data"]
            with direct.open(f"http://127.0.0.1:{port}/reports/clean") as response:
                assert b"<h1>clean</h1>" in response.read()
            for path, host, code in (
                ("../results.duckdb", "localhost", 404),
                ("index.html", "elsewhere.example", 421),
            ):
                address = f"http://127.0.0.1:{port}/reports/{path}"
                with pytest.raises(urllib.error.HTTPError, match=str(code)):
                    direct.open(urllib.request.Request(address, headers={"Host": host}))
            deadline = time.monotonic() + 180
            while not (lab / "reports" / "dropped").exists() and time.monotonic() < deadline:
                time.sleep(0.5)
            children = psutil.Process(ui.pid).children(recursive=True)
        finally:
            ui.send_signal(signal.SIGTERM)
    oldest = data["runsOrError"]["results"][-2:]
    assert sorted(run["status"] for run in oldest) == ["FAILURE", "SUCCESS"]
    assert data["assetNodes"]
    dropped = "select status, count(*) from studies join judgements using (study) group by all"
    assert invoke("--lab", lab, "sql", dropped, "--csv").output.endswith("\npublished,24\n")
    assert ui.returncode == 0
    for child in children:
        assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
