"""The Dagster webserver and daemon for one lab, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import resources

import psutil

from dagster_taste.assets.naming import LOCATION
from dagster_taste.errors import TasteError, UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.gateway import HOST, REPORTS_URL, gateway
from dagster_taste.orchestration.instance import lab_instance

_SECONDS_TO_STOP = 15


def workspace() -> dict:
    """The project's workspace.yaml, for the installed copy of its file."""
    file = str(resources.files("dagster_taste.assets") / "definitions.py")
    location = {"relative_path": file, "attribute": "defs", "location_name": LOCATION}
    return {"load_from": [{"python_file": location}]}


def serve(lab: Lab, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves until INT, TERM or HUP, then stops every process that it started."""
    with socket.create_server((HOST, 0)) as free:
        dagster_port = free.getsockname()[1]
    try:
        front = gateway(port, lab.reports, dagster_port)
    except OSError as error:
        raise UsageError(f"Port {port} is not free. Choose another with --port.") from error
    with lab_instance(lab):
        (lab.dagster_home / "workspace.yaml").write_text(json.dumps(workspace()))

    # Set before the child starts, as it would inherit a script's order to ignore INT.
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    log = lab.dagster_home / "ui.log"
    folders = {"DAGSTER_HOME": str(lab.dagster_home), "TASTE_LAB": str(lab.root)}
    with log.open("w") as output:
        process = subprocess.Popen(
            [
                *(sys.executable, "-m", "dagster", "dev", "--workspace", "workspace.yaml"),
                *("--host", HOST, "--port", str(dagster_port)),
            ],
            cwd=lab.dagster_home,
            env=os.environ | {"TASTE_REPORTS_URL": REPORTS_URL} | folders,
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
            if not ready and (ready := _is_listening(dagster_port)):
                threading.Thread(target=front.serve_forever, daemon=True).start()
                on_ready(f"http://{HOST}:{port}")
    finally:
        _stop(process)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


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
