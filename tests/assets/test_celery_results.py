"""A real worker and a real Redis, on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys

import dagster as dg
import pytest

from tests.inference.test_chains import soon

pytest.importorskip("dagster_celery")
pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")

WORKER = """
import time
from dagster_taste.orchestration.celery_app import _WithHeartbeat, app
@app.task(name="wait", base=_WithHeartbeat)
def wait(seconds):
    time.sleep(seconds)
    return "a preview"
app.worker_main(["worker", "-Q", "taste_fits", "--without-mingle", "--without-gossip"])
"""


def test_a_result_is_not_kept_and_a_killed_worker_fails_its_task(tmp_path, monkeypatch):
    from celery.exceptions import WorkerLostError
    from dagster_celery.make_app import make_app

    from dagster_taste.assets import celery_results

    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    url, quiet = f"redis://127.0.0.1:{port}/0", {"stdout": subprocess.DEVNULL, "cwd": tmp_path}
    redis = subprocess.Popen(
        ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], **quiet
    )
    worker = subprocess.Popen(
        [sys.executable, "-c", WORKER], env=os.environ | {"TASTE_BROKER": url}, **quiet
    )
    done = cut = None
    try:
        app = make_app(
            {"broker": url, "backend": url, "config_source": celery_results.CELERY_SETTINGS}
        )
        store = app.backend.client
        done = app.send_task("wait", [0], queue="taste_fits")
        soon(done.ready, 90)
        assert (done.get(), store.keys("celery-task-meta-*")) == ("a preview", [])
        # The same task again, as Redis delivers it after an hour, would hold up the worker.
        app.send_task("wait", [600], queue="taste_fits", task_id=done.id, ignore_result=True)
        cut = app.send_task("wait", [600], queue="taste_fits")
        soon(lambda: store.exists(f"taste-alive-{cut.id}"), 30)
        assert not cut.ready()
        worker.kill()
        monkeypatch.setattr(celery_results, "_DEAD_SECONDS", 1)
        soon(cut.ready, 10)
        with pytest.raises(WorkerLostError):
            cut.get()
    finally:
        # A result unsubscribes when it is collected, and would wait long for a Redis that is gone.
        for result in filter(None, (done, cut)):
            result.backend = None
        for process in (worker, redis):
            process.kill()
            process.wait()


def test_a_step_of_a_run_that_has_ended_does_nothing(monkeypatch):
    from celery.exceptions import Ignore
    from dagster._core.origin import JobPythonOrigin, RepositoryPythonOrigin
    from dagster._grpc.types import ExecuteStepArgs
    from dagster._serdes import pack_value

    monkeypatch.setenv("TASTE_BROKER", "redis://127.0.0.1:1/0")
    from dagster_taste.orchestration.celery_app import app

    pointer = dg._core.code_pointer.ModuleCodePointer(
        "dagster_taste.assets.definitions", "defs", None
    )
    origin = JobPythonOrigin("taste_panel_qa", RepositoryPythonOrigin(sys.executable, pointer))
    with dg.instance_for_test() as instance:
        run = instance.add_run(dg.DagsterRun("taste_panel_qa"))
        instance.report_run_failed(run)
        step = ExecuteStepArgs(origin, run.run_id, ["taste__fit"], instance.get_ref())
        with pytest.raises(Ignore):
            app.tasks["execute_plan"](execute_step_args_packed=pack_value(step), executable_dict={})
        assert len(instance.all_logs(run.run_id)) == 1
