"""One study at each limit on size, through `taste run`, within a cap on memory and on time."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from harness import show
from processes import TASTE
from shapes import preference, profile

from dagster_taste.kinds.consumer.simulator import simulate_consumers
from dagster_taste.kinds.profile.simulator import REALISTIC, simulate_profile, sized_design
from dagster_taste.kinds.ranking.simulator import simulate_rankings
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial

# Each is given a seed.
STUDIES: dict[str, Callable[[int], Simulated]] = {
    "attributes": lambda seed: profile(60, 63, 500, 63, seed),
    "panelists": lambda seed: profile(3000, 5, 10, 5, seed),
    "products": lambda seed: profile(10, 1414, 1, 600, seed),
    "servings": lambda seed: simulate_profile(
        sized_design(10, 10, 200), numbered("A", 10), seed, breaks=REALISTIC
    ),
    "consumers": lambda seed: simulate_consumers(
        dict.fromkeys(numbered("Product ", 10), 6.0), 10_000, seed, ticks=numbered("Tick ", 17)
    ),
    "ranking": lambda seed: simulate_rankings(dict.fromkeys(numbered("R", 200), 0.0), 50, seed),
    "preference": lambda seed: preference(250, 200, 25_000, seed),
    "same-different": lambda seed: simulate_same_different(
        [[name] for name in numbered("S", 8)], Trial(30, answers=36), seed
    ),
}


def capped(study: Path, gigabytes: float, minutes: float) -> tuple[str, str, str]:
    """The outcome, the minutes that it took, and the most memory of all its processes together."""
    began, most = time.monotonic(), 0.0
    command = [TASTE, "run", study, "--lab", f"{study}-lab"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                family = [run, *run.children(recursive=True)]
                most = max(most, sum(each.memory_info().rss for each in family) / 1e9)
            if most > gigabytes or time.monotonic() - began > 60 * minutes:
                run.kill()
            time.sleep(0.2)
    outcome = "stopped" if run.returncode < 0 else "failed" if run.returncode else "published"
    return outcome, f"{(time.monotonic() - began) / 60:.1f}", f"{most:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    parser.add_argument("--gigabytes", type=float, default=8)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=4000)
    chosen = parser.parse_args()

    def row(name: str) -> list[str]:
        with tempfile.TemporaryDirectory() as home:
            STUDIES[name](chosen.seed).write(study := Path(home) / name)
            return [name, *capped(study, chosen.gigabytes, chosen.minutes)]

    show("At the limits", ["Study", "Outcome", "Minutes", "GB"], map(row, chosen.only))
