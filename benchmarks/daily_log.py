"""A release log of two products: what it costs to load and to add a day, and what kills lose."""

import argparse
import datetime
import json
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TASTE = str(Path(sys.executable).with_name("taste"))
SETTINGS = 'kind = "difference-from-control"\npanel = "qc"\nmargin = 1\nsplit = ["Date", "SKU"]\n'
PRODUCTS = ("Vanilla", "Strawberry")


def write_log(
    lab: Path, gaps: list[float], products: Sequence[str] = PRODUCTS, panelists: int = 6
) -> None:
    """A day for each of the `gaps`, which is how far its lots are from their controls."""
    rows = ["Date,SKU,Lot,Panelist,Difference"]
    for n, gap in enumerate(gaps):
        day, noise = datetime.date(2026, 1, 5) + datetime.timedelta(n), random.Random(n)
        for sku in products:
            for lot, mean in (("Control", 2), (f"{sku} {n}", 2 + gap)):
                rows += [
                    f"{day},{sku},{lot},P{p},{noise.gauss(mean, 0.3):.1f}" for p in range(panelists)
                ]
    (folder := lab / "inbox/release").mkdir(parents=True, exist_ok=True)
    (folder / "log.csv").write_text("\n".join(rows))
    (folder / "study.toml").write_text(SETTINGS)


def taste(lab: Path, *arguments: str) -> tuple[float, str]:
    """Its CPU seconds and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [TASTE, "--lab", lab, *arguments], check=True, capture_output=True, text=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def timings(home: Path, days: int) -> None:
    lab, gaps = home / "lab", random.Random(0).choices([0, 0, 0, 1, 3], k=days + 1)
    write_log(home / "lone", gaps[:1], PRODUCTS[:1])
    lone = taste(home / "lone", "run")[0]
    write_log(lab, gaps[:-1])
    each = taste(lab, "run")[0] / days / len(PRODUCTS)
    size = sum(file.stat().st_size for file in (lab / "reports").rglob("*.html")) / 1e6
    print(f"A lone run: {lone:.1f} CPU s. Each part: {each / lone:.2f} of that.")
    print(f"The reports take {size:.0f} MB.")
    last = datetime.date(2026, 1, 5) + datetime.timedelta(days)
    tables = "studies", "scores", "lot_decisions", "revisions", "panel_attendance"
    queries = [f"from {name} where study < 'release {last}' order by all" for name in tables]
    before = [taste(lab, "sql", "--csv", query)[1] for query in queries]
    write_log(lab, gaps)
    added = taste(lab, "run")[0]
    same = before == [taste(lab, "sql", "--csv", query)[1] for query in queries]
    print(f"Appending a day: {added / lone:.1f} lone runs. Earlier rows are unchanged: {same}.")


def _run(lab: Path) -> None:
    from dagster_taste.cli import main

    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    main(["--lab", str(lab), "run", "--jobs", "1"])


def kills(home: Path, count: int) -> None:
    """Each round corrects the day's lot to the opposite decision, is killed, and is run again."""
    titles = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            titles.append(message["message"].partition(",")[0])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    server, lab = ThreadingHTTPServer(("127.0.0.1", 0), Hook), home / "killed"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # With the imports done, the kills fall on the work.
    context = multiprocessing.get_context("forkserver")
    loaded = "dagster_taste.orchestration.launch", "dagster_taste.validation.engine", "apprise"
    context.set_forkserver_preload(list(loaded))

    def run(seconds: float | None = None) -> float:
        process, began = context.Process(target=_run, args=(lab,)), time.monotonic()
        process.start()
        process.join(seconds)
        process.kill()
        process.join()
        return time.monotonic() - began if process.exitcode >= 0 else 0

    write_log(lab, [0], PRODUCTS[:1])
    (lab / "lab.toml").write_text(f'[notify]\nurls = ["json://127.0.0.1:{server.server_port}"]')
    run()
    chance, rounds, killed, seconds = random.Random(1), 0, 0, None
    while killed < count:
        rounds += 1
        write_log(lab, [3 * (rounds % 2)], PRODUCTS[:1])
        if whole := run(seconds and chance.uniform(0, seconds)):
            seconds = seconds or whole
        else:
            killed += 1
            run()
    revisions = int(
        taste(lab, "sql", "--csv", "select count(*) from decision_changes")[1].split()[1]
    )
    lost = {f"In revision {n + 2}" for n in range(rounds)} - set(titles)
    print(
        f"{killed} kills: {rounds - revisions} revisions and {len(lost)} messages lost, and "
        f"{len(titles) - len(set(titles))} sent twice."
    )
    if lost or rounds != revisions:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=250)
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        if options.days:
            timings(Path(home), options.days)
        if options.kills:
            kills(Path(home), options.kills)


if __name__ == "__main__":
    main()
