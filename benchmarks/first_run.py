"""Wall time of `make demo` on a new machine: a fresh clone, with nothing in any cache."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import show

REPOSITORY = Path(__file__).parents[1]


def first_demo(revision: str) -> tuple[float, float]:
    """The seconds until there is a report, and until the end."""
    with tempfile.TemporaryDirectory() as temporary:
        clone, cache = Path(temporary) / "clone", Path(temporary) / "cache"
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", revision], cwd=clone, check=True)
        caches = {f"{tool}_CACHE_DIR": str(cache / tool) for tool in ("PIP", "UV")}
        environment = os.environ | caches | {"TASTE_CACHE": str(cache / "taste")}
        began, reported = time.monotonic(), 0.0
        with subprocess.Popen(["make", "demo"], cwd=clone, env=environment) as demo:
            while demo.poll() is None:
                if not reported and any(clone.glob("*/reports/index.html")):
                    reported = time.monotonic() - began
                time.sleep(0.5)
        if demo.returncode:
            raise RuntimeError(f"The demo of {revision} failed.")
        return reported, time.monotonic() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revisions", nargs="*", default=["0063a7e", "HEAD"])
    times = {revision: first_demo(revision) for revision in parser.parse_args().revisions}
    rows = [(name, f"{first:.0f}", f"{whole:.0f}") for name, (first, whole) in times.items()]
    show("The first demo", ["Revision", "Seconds to the first report", "To the end"], rows)
