"""The Dagster webserver and daemon for one lab, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

from dagster_taste.errors import TasteError, UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.instance import open_instance

_HOST = "127.0.0.1"
_SECONDS_TO_STOP = 15


def serve(lab: Lab, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves until INT, TERM or HUP, then stops every process that it started."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise UsageError(f"Port {port} is not free. Choose another with --port.") from error
    open_instance(lab).dispose()

    # Set before the child starts, as it would inherit a script's order to ignore INT.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    log = lab.dagster_home / "ui.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [
                *(sys.executable, "-m", "dagster", "dev", "--host", _HOST, "--port", str(port)),
                *("--module-name", "dagster_taste.orchestration.definitions"),
                *("--attribute", "code_location"),
            ],
            cwd=lab.dagster_home,
            env=os.environ | {"DAGSTER_HOME": str(lab.dagster_home), "TASTE_LAB": str(lab.root)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        ready = False
        while not stopping.wait(0.3):
            if process.poll() is not None:
                raise TasteError(f"The Dagster UI stopped by itself; {log} says why.")
            if not ready and (ready := _answers(port)):
                on_ready(f"http://{_HOST}:{port}")
    finally:
        _stop(process)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _stop(process: subprocess.Popen[bytes]) -> None:
    # Listed first: runs and their samplers outlive Dagster's own shutdown, as orphans.
    descendants = psutil.Process().children(recursive=True)
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
    # TERM before KILL lets a run in progress record that it was interrupted.
    for number in (signal.SIGTERM, signal.SIGKILL):
        for descendant in descendants:
            with suppress(psutil.NoSuchProcess):
                descendant.send_signal(number)
        _, descendants = psutil.wait_procs(descendants, timeout=3)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
