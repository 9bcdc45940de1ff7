"""Runs a backfill on Celery workers, and compares its tables with those of `taste run`.

Then it kills a fit worker. It starts the commands of docs/deployment.md as they are written
there, PostgreSQL's too, on free loopback ports.
"""

import argparse
import json
import os
import re
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import dagster as dg
import psutil
import redis
from dagster_celery.make_app import make_app
from polars.testing import assert_frame_equal

from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.store import study_states, study_tables
from dagster_taste.orchestration.forgetting import forget
from dagster_taste.orchestration.instance import lab_instance
from dagster_taste.planning.trial_plan import Trial

ROOT = Path(__file__).parents[1]
STUDIES = ["profile", "trial-1", "trial-2", "trial-3"]
CLOCKS = ("published_at", "sampler_cpu_seconds")
BACKFILL = """mutation($keys: [String!]) { launchPartitionBackfill(backfillParams: {
  partitionNames: $keys, assetSelection: %s }) { __typename } }"""


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def documented_commands(redis_port: str) -> list[list[str]]:
    manual = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
    lines = re.findall(r"^(?:redis-server|celery -A|taste ui).*", manual, re.MULTILINE)
    return [shlex.split(line.replace("6379", redis_port), comments=True) for line in lines]


def start_postgres(lab: Lab, stack: ExitStack) -> None:
    manual, port = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8"), free_port()
    lines = re.findall(r"^(?:initdb|postgres -D).*", manual.replace("5432", port), re.MULTILINE)
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (home / "password").write_text(password := secrets.token_hex())
    # PostgreSQL refuses to run as root.
    options: dict[str, Any] = {
        "cwd": home,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    if os.getuid() == 0:
        options["user"] = "nobody"
        shutil.chown(home, "nobody")
    subprocess.run(shlex.split(lines[0]), check=True, **options)
    server = stack.enter_context(subprocess.Popen(shlex.split(lines[1]), **options))
    stack.callback(server.send_signal, signal.SIGINT)
    os.environ["TASTE_POSTGRES"] = f"postgresql://taste:{password}@127.0.0.1:{port}/postgres"
    with lab_instance(lab), (lab.dagster_home / "dagster.yaml").open("a") as settings:
        settings.write(re.findall(r"```yaml\n(storage:.*?)```", manual, re.DOTALL)[0])


def kill_a_worker(lab: Lab, url: str, workers: list[subprocess.Popen]) -> None:
    """The one that is sampling."""
    shutil.copy(lab.inbox / "profile.csv", lab.inbox / "killed.csv")
    launch(lab, url, ["killed"])
    deadline = time.monotonic() + 300

    def sampling(worker: subprocess.Popen) -> bool:
        with suppress(psutil.Error):
            return any(
                child.name() == "profiling" for child in psutil.Process(worker.pid).children()
            )
        return False

    while not (busy := [worker for worker in workers if sampling(worker)]):
        assert time.monotonic() < deadline, "The fit did not start."
        time.sleep(0.02)
    busy[0].kill()
    killed = time.monotonic()
    while not (state := study_states(lab).get("killed")):
        assert time.monotonic() < killed + 300, "The study neither finished nor failed."
        time.sleep(2)
    print(f"{time.monotonic() - killed:.0f} s after the kill it is {state.status}: {state.message}")


def redeliver(lab: Lab, broker: str) -> None:
    """Hands the unanswered step to another worker now, as Redis would after an hour."""

    with lab_instance(lab) as instance:
        run = instance.get_runs(limit=1)[0]
        events = len(instance.all_logs(run.run_id))
        with make_app({"broker": broker}).connection() as connection:
            channel = connection.default_channel
            tags = channel.client.zrange(channel.unacked_index_key, 0, -1)
            assert len(tags) == 1, "The killed worker left no step behind."
            channel.qos.restore_by_tag(tags[0])
            time.sleep(30)
            assert not (
                channel.client.llen("taste_fits") or channel.client.hlen(channel.unacked_key)
            )
        assert run.is_failure and len(instance.all_logs(run.run_id)) == events
    print("The killed step was delivered again, and did nothing.")


def graphql(url: str, query: str, **variables: Any) -> dict[str, Any]:
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(f"{url}/graphql", body, {"Content-Type": "application/json"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=120) as response:
        return json.load(response)["data"]


def launch(lab: Lab, url: str, studies: list[str]) -> None:
    """A backfill, as the UI starts one."""
    with lab_instance(lab) as instance:
        instance.add_dynamic_partitions("taste_studies", studies)
        nodes = graphql(url, "{ assetNodes { isPartitioned assetKey { path } } }")["assetNodes"]
        keys = [
            f"{{path: {json.dumps(n['assetKey']['path'])}}}" for n in nodes if n["isPartitioned"]
        ]
        answer = graphql(url, BACKFILL % f"[{', '.join(keys)}]", keys=studies)
        assert answer["launchPartitionBackfill"]["__typename"] == "LaunchBackfillSuccess", answer


def backfill(lab: Lab, url: str) -> dict[str, Counter[str]]:
    """Returns which workers ran each step."""
    launch(lab, url, STUDIES)
    with lab_instance(lab) as instance:
        deadline = time.monotonic() + 600
        while sum(run.is_finished for run in instance.get_runs()) < len(STUDIES):
            assert time.monotonic() < deadline, "The backfill did not end."
            time.sleep(1)
        workers: dict[str, Counter[str]] = defaultdict(Counter)
        for run in instance.get_runs():
            assert run.is_success, instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT):
                event = entry.get_dagster_event()
                if worker := event.engine_event_data.metadata.get("Celery worker"):
                    workers[event.step_key][worker.value.partition("@")[0]] += 1
        return workers


def main(folder: Path) -> None:
    spread, local = Lab.at(folder / "spread"), Lab.at(folder / "local")
    spread.inbox.mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "cases" / "clean.csv", spread.inbox / "profile.csv")
    for seed, study in enumerate(STUDIES[1:]):
        simulate_same_different([["A", "B"], ["C"]], Trial(12, 6), seed).write(spread.inbox / study)
    # Otherwise the sensor would run the studies before the backfill does.
    spread.settings_file.write_text("settle_seconds = 3600")
    shutil.copytree(spread.root, local.root)

    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    port = free_port()
    shared = {"TASTE_LAB": str(spread.root), "TASTE_BROKER": f"redis://127.0.0.1:{port}/0"}
    with ExitStack() as stack:
        start_postgres(spread, stack)
        started = []
        for command in documented_commands(port):
            ui = command[0] == "taste"
            process = subprocess.Popen(
                [*command, "--port", free_port()] if ui else command,
                cwd=folder,
                env=os.environ | shared,
                stdout=subprocess.PIPE if ui else subprocess.DEVNULL,
                stderr=None if ui else subprocess.DEVNULL,
                text=True,
            )
            started.append(stack.enter_context(process))
            stack.callback(process.terminate)
        url = re.findall(r"http://[\d.:]+\d", process.stdout.readline())[0]
        began = time.monotonic()
        workers = backfill(spread, url)
        print(f"Backfill of {len(STUDIES)} studies: {time.monotonic() - began:.0f} s", flush=True)
        left = redis.Redis.from_url(shared["TASTE_BROKER"]).keys("celery-task-meta-*")
        print(f"Results left in Redis: {len(left)}", flush=True)
        kill_a_worker(spread, url, started)
        redeliver(spread, shared["TASTE_BROKER"])
        forget(spread, "killed")
    for step, counts in workers.items():
        print(f"{step}: {dict(counts)}")
    assert set(workers.pop("taste__fit")) == {"fits1", "fits2"}
    assert all(set(counts) == {"warehouse"} for counts in workers.values())

    subprocess.run(["taste", "run", "--lab", local.root], check=True, stdout=subprocess.DEVNULL)
    assert study_states(spread) == study_states(local)
    rows = 0
    for study in STUDIES:
        expected = study_tables(local, study)
        for name, frame in study_tables(spread, study).items():
            pair = (table.drop(CLOCKS, strict=False) for table in (frame, expected[name]))
            assert_frame_equal(*pair, check_row_order=False, rel_tol=1e-9, abs_tol=1e-12)
            rows += frame.height
    print(f"All {rows} rows agree with a local run.")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
