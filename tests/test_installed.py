"""The package as others get it: from its wheel, in a notebook, and set up for an image."""

import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from click.testing import CliRunner
from jupyter_client.manager import run_kernel

from dagster_taste.cli import main
from tests.helpers import CLEAN_FILE

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_a_study_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = "import dagster_taste.cli as cli; print(cli.__file__); cli.command()"
    ran = subprocess.run(
        [sys.executable, "-c", code, "run", CLEAN_FILE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "lab/reports/clean/index.html").exists()


def channel_with_cmdstan(folder):
    """A conda channel whose CmdStan is only a makefile."""
    about = {"name": "cmdstan", "version": "2.39.0", "build": "0", "build_number": 0, "depends": []}
    paths = [{"_path": "bin/cmdstan/makefile", "path_type": "hardlink"}]
    files = {
        "info/index.json": json.dumps(about),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}),
        "bin/cmdstan/makefile": "CMDSTAN_VERSION := 2.39.0",
    }
    (folder / "noarch").mkdir(parents=True)
    with tarfile.open(folder / "noarch/cmdstan-2.39.0-0.tar.bz2", "w:bz2") as package:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))
    index = {"packages": {"cmdstan-2.39.0-0.tar.bz2": about | {"subdir": "noarch"}}}
    (folder / "noarch/repodata.json").write_text(json.dumps(index))
    return folder.as_uri()


def test_a_notebook_installs_cmdstan_and_fits(tmp_path):
    first_use = {
        "TASTE_CACHE": str(tmp_path / "cache"),
        "TASTE_CONDA_CHANNEL": channel_with_cmdstan(tmp_path / "channel"),
        "CMDSTAN": "",
    }
    cell = f"""
import os, unittest.mock, dagster_taste
from dagster_taste.inference.toolchain import find_toolchain
with unittest.mock.patch.dict(os.environ, {first_use!r}):
    assert find_toolchain().version == "2.39.0"
assert dagster_taste.analyse({str(CLEAN_FILE)!r}).tables["panelist_performance"].height == 6
"""
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(cell, timeout=400)["content"]
    assert reply["status"] == "ok", reply.get("evalue")
    assert (tmp_path / "cache/cmdstan-2.39/installed").exists()


def test_setup_compiles_every_model_and_makes_no_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["setup"])
    assert f"{len([*(ROOT / 'stan').glob('*.stan')])} models are ready" in result.output
    assert (result.exit_code, list(tmp_path.iterdir())) == (0, [])
