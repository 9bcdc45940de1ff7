"""A stand-in for a compiled model stays silent, as a real chain does in a long iteration."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from dagster_taste.errors import FitError
from dagster_taste.inference import chains, time_limit
from dagster_taste.inference.sampler import Effort, Sampler

SAMPLE = """
import signal, sys
from dagster_taste.inference.chains import Chain, sampled
signal.signal(signal.SIGINT, signal.default_int_handler)
with sampled(sys.argv[1], {"score": 1}, [Chain([]), Chain([])]): pass
"""


def model(folder, body):
    path = folder / "model"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def soon(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_chains_and_their_files_end_with_the_run(tmp_path, number):
    started = tmp_path / "started"
    started.touch()
    command = [sys.executable, "-c", SAMPLE, model(tmp_path, f"echo $$ >>{started}; exec sleep 60")]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as run:
        soon(lambda: len(started.read_text().split()) == 2, 60)
        assert any(tmp_path.glob("taste-fit-*/data.json"))
        run.send_signal(number)
        run.wait(10)
    soon(lambda: not any(tmp_path.glob("taste-fit-*")), 5)
    pids = started.read_text().split()
    assert len(pids) == 2
    soon(lambda: all(gone(int(pid)) for pid in pids), 5)


@pytest.mark.parametrize("body", ["kill -KILL $$", "exit 0"])
def test_a_chain_that_crashes_or_writes_nothing_is_a_message(tmp_path, body):
    executable = model(tmp_path, body)
    with pytest.raises(FitError, match="sampler stopped"):
        Sampler(executable, {}, Effort(60, 10), 1).run()


def test_what_a_power_cut_left_is_swept_but_not_a_long_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    left, busy, new = (tmp_path / f"taste-fit-{name}" for name in ("left", "busy", "new"))
    for folder in (left, busy, new):
        folder.mkdir()
        (folder / "data.json").touch()
    for folder in (left, busy):
        os.utime(folder, (0, 0))
    with chains._locked_then_removed(busy):
        chains._sweep()
        assert set(tmp_path.iterdir()) == {busy, new}
    assert set(tmp_path.iterdir()) == {new}


def test_a_slow_fit_shows_progress_and_stops_at_the_limit(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(time_limit, "_SECONDS_BETWEEN_LOGS", 0)
    executable = model(tmp_path, "echo 'Iteration:  25 / 100 [ 25%]'; exec sleep 60")
    stopped = pytest.raises(FitError, match=r"limit of 3 seconds.*fit_minutes")
    with caplog.at_level("INFO"), time_limit.time_limit(0.05), stopped:
        Sampler(executable, {}, Effort(60, 10), 1).run()
    assert "25% done, with about" in caplog.text
