"""Time and memory of `taste check`, below the limits and past them."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TASTE = Path(sys.executable).with_name("taste")
PRODUCTS, SESSIONS, ATTRIBUTES = 10, 2, 25


def write_profile(path: Path, scores: int, long: bool) -> None:
    chance = random.Random(1)
    attributes = [f"A{number}" for number in range(ATTRIBUTES)]
    ballots = [[str(chance.randint(0, 9)) for _ in attributes] for _ in range(5_000)]
    columns = ["Attribute", "Score"] if long else attributes
    with path.open("w") as file:
        print("Panelist", "Session", "Position", "Product", *columns, sep=",", file=file)
        for sitting in range(scores // (PRODUCTS * ATTRIBUTES)):
            panelist, session = divmod(sitting, SESSIONS)
            for position, product in enumerate(chance.sample(range(PRODUCTS), PRODUCTS), 1):
                serving = f"P{panelist},{session + 1},{position},S{product}"
                ballot = chance.choice(ballots)
                rows = zip(attributes, ballot, strict=True) if long else [ballot]
                file.writelines(f"{serving},{','.join(row)}\n" for row in rows)


def measure(path: Path) -> str:
    started = time.perf_counter()
    process = subprocess.Popen([TASTE, "check", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    code = os.waitstatus_to_exitcode(status)
    return f"{code} | {wall:.1f} | {cpu:.1f} | {usage.ru_maxrss / 1024:.0f}"


if __name__ == "__main__":
    print(
        "| Scores | RowFormat | File MB | Exit | Seconds | CPU s | Peak MB |\n" + "|---" * 7 + "|"
    )
    below = [(scores, long) for long in (False, True) for scores in (100_000, 1_000_000)]
    studies = [*below, (38_000_000, False), (5_250_000, True)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scores.csv")
        for scores, long in studies:
            write_profile(file, scores, long)
            about = f"{scores:,} | {'long' if long else 'wide'} | {file.stat().st_size / 1e6:.0f}"
            print(f"| {about} | {measure(file)} |", flush=True)
