"""Kills `taste run` at random moments, and checks that nothing is lost.

The lab holds one published study. The run corrects that study and, every other time, adds a
trial too, so that both the single process and the workers are killed.
"""

import argparse
import contextlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import psutil
from processes import TASTE, taste

TINY = ("--panelists", "5", "--products", "3", "--attributes", "2")
TIMINGS = ("published_at", "sampler_cpu_seconds")
SIGNALS = (signal.SIGKILL,) * 3 + (signal.SIGTERM, signal.SIGINT)

Rows = dict[str, dict[str, list[str]]]


def rows(lab: Path) -> Rows:
    """Every row of the published database, by study and table."""
    found: Rows = {}
    with duckdb.connect(lab / "results.duckdb", read_only=True) as database:
        tables = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' ORDER BY 1"
        for (table,) in database.sql(tables).fetchall():
            kept = (name for name in database.table(table).columns if name not in TIMINGS)
            columns = ", ".join(f'"{name}"' for name in ("study", *kept))
            query = f"SELECT {columns} FROM {table} ORDER BY ALL"
            for study, *row in database.sql(query).fetchall():
                found.setdefault(study, {}).setdefault(table, []).append(repr(row))
    return found


def survivors(started: list[psutil.Process], scratch: Path) -> list[str]:
    """The run's processes, and any chain begun too late to be listed among them."""
    alive = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            ours = process in started or str(scratch) in " ".join(process.cmdline())
            if ours and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process.name())
    return alive


def unfinished_runs(lab: Path) -> int:
    with contextlib.closing(sqlite3.connect(lab / ".taste/dagster/history/runs.db")) as history:
        query = "SELECT count(*) FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
        return history.execute(query).fetchone()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--aimed", type=int, default=4, help="further kills, while Stan samples")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        start, lab, scratch = home / "start", home / "lab", home / "scratch"
        scratch.mkdir()
        os.environ["TMPDIR"] = str(scratch)
        taste("simulate", home / "tea", *TINY)
        taste("simulate", home / "trial", "--kind", "same-different")
        taste("run", home / "tea", "--lab", start)
        before = rows(start)
        shutil.rmtree(home / "tea")
        taste("simulate", home / "tea", *TINY, "--seed", 2)

        def fresh_run(paths: list[Path]) -> list[str]:
            shutil.rmtree(lab, ignore_errors=True)
            shutil.copytree(start, lab)
            return ["run", *map(str, paths), "--lab", str(lab)]

        scenarios = []
        for paths in ([home / "tea"], [home / "tea", home / "trial"])[
            : options.kills + options.aimed
        ]:
            command, began = fresh_run(paths), time.monotonic()
            taste(*command)
            scenarios.append((paths, time.monotonic() - began, rows(lab)))

        print("| Kill | Studies | Signal | At (s) | Sampling | Landed | Gone in (s) | Faults |")
        print("|---" * 8 + "|")
        kills = failures = 0
        while kills < options.kills + options.aimed:
            paths, seconds, after = scenarios[kills % 2]
            command, moment = fresh_run(paths), chance.uniform(0, seconds)
            number = SIGNALS[kills % len(SIGNALS)]
            run = subprocess.Popen(
                [TASTE, *command],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # A script's background job inherits an order to ignore INT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            # Sampling is too short a part of the run to leave to chance.
            if kills >= options.kills:
                while run.poll() is None and not any(scratch.glob("taste-fit-*/*.csv")):
                    time.sleep(0.01)
                moment = 0
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(moment)
                # It ended first, so this is no kill, and the next moment must come sooner.
                scenarios[kills % 2] = paths, moment or seconds, after
                continue
            started = psutil.Process(run.pid).children(recursive=True)
            sampling, sent = any(scratch.glob("taste-fit-*")), time.monotonic()
            run.send_signal(number)
            run.wait()
            deadline = time.monotonic() + 2
            while (alive := survivors(started, scratch)) and time.monotonic() < deadline:
                time.sleep(0.05)
            gone, seen = time.monotonic() - sent, rows(lab)
            faults = {
                f"{alive} survived": alive,
                "files left in the temporary folder": any(scratch.glob("taste-fit-*/*")),
                "half a study": any(
                    seen.get(study) not in (before.get(study), after.get(study))
                    for study in seen | after
                ),
            }
            taste(*command)
            faults["other tables after the rerun"] = rows(lab) != after
            faults["a Dagster run left unfinished"] = unfinished_runs(lab)
            found = [fault for fault, present in faults.items() if present]
            kills, failures = kills + 1, failures + bool(found)
            landed = sum(seen.get(study) == after[study] for study in after)
            cells = [kills, len(paths), number.name, f"{moment:.1f}", sampling, landed]
            cells += [f"{gone:.1f}", "; ".join(found) or "none"]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print(f"\n{kills - failures} of {kills} kills lost nothing.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
