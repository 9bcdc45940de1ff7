"""CPU seconds that `taste run` spends outside sampling, for small profiling studies.

The report is left aside by making its pages empty, in every process of the run.
"""

import argparse
import os
import tempfile
from pathlib import Path

import duckdb
from processes import TASTE, cost, taste

SMALL = ("--panelists", "8", "--products", "4", "--attributes", "5")
NO_PAGES = """
from dagster_taste.lab import reports
reports._study_pages = lambda *_: [("index.html", "")]
"""


def overhead(lab: Path, studies: list[Path], jobs: int, environment: dict[str, str]) -> float:
    used = cost(TASTE, "run", *studies, "--lab", lab, "--jobs", jobs, **environment).seconds
    with duckdb.connect(lab / "results.duckdb", read_only=True) as database:
        query = "SELECT sum(sampler_cpu_seconds) FROM fit_diagnostics"
        return used - database.sql(query).fetchall()[0][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--with-report", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home, environment = Path(temporary), {}
        studies = [home / f"study-{seed}" for seed in range(options.studies)]
        for seed, study in enumerate(studies):
            taste("simulate", study, *SMALL, "--seed", seed)
        if not options.with_report:
            (home / "sitecustomize.py").write_text(NO_PAGES)
            paths = filter(None, [temporary, os.environ.get("PYTHONPATH")])
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        one = overhead(home / "one", studies[:1], options.jobs, environment)
        print(f"One study, in a new lab: {one:.1f} CPU s (target: under 15)", flush=True)
        further = (overhead(home / "all", studies, options.jobs, environment) - one) / len(
            studies[1:]
        )
        print(f"Each further study, {options.jobs} at once: {further:.1f} CPU s (target: under 3)")


if __name__ == "__main__":
    main()
