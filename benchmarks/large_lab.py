"""`taste run` in a lab of 1,000 studies and 5 million scores, against an empty lab.

One study of 5,000 scores is run, and its files, rows and reports are copied under other names,
one a day. All are of one panel, so a further study also extends a history of 1,000.
"""

import argparse
import shutil
import statistics
import tempfile
from datetime import date, timedelta
from pathlib import Path
from unittest import mock

from processes import Cost, taste

from dagster_taste import kinds
from dagster_taste.lab import reports
from dagster_taste.lab.fingerprint import fingerprint
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.warehouse.files import writing
from dagster_taste.lab.warehouse.panels import refresh_histories
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.settings import LabSettings

ORIGINAL = ("--panelists", "10", "--products", "10", "--replicates", "5", "--attributes", "10")
FIRST_DAY = date(2020, 1, 1)
SMALL = ("--panelists", "8", "--products", "4", "--attributes", "5")


def simulate(study: Path, day: int, *options: object) -> None:
    taste("simulate", study, *options)
    settings = study / "study.toml"
    settings.write_text(
        f'panel = "All"\ndate = {FIRST_DAY + timedelta(day)}\n{settings.read_text()}'
    )


def build(lab: Lab, size: int) -> None:
    simulate(lab.inbox / "original", 0, *ORIGINAL)
    taste("run", "--lab", lab.root)
    names = [f"copy-{number:04}" for number in range(1, size)]
    for name in names:
        shutil.copytree(lab.inbox / "original", lab.inbox / name)
    digests = [fingerprint([lab.inbox / name], LabSettings()) for name in names]
    with writing(lab) as database:
        database.execute(
            "CREATE TEMP TABLE copies AS SELECT unnest(?) AS copy, unnest(?) AS digest",
            [names, digests],
        )
        for table in kinds.tables():
            # Scores that repeat would compress better than a real lab's.
            fresh = ", round(random() * 10, 1) AS score" if table == "scores" else ""
            fresh += ", copy AS source" if "source" in kinds.tables()[table].schema else ""
            database.execute(
                f"INSERT INTO {table} SELECT {table}.* REPLACE (copy AS study{fresh}) "
                f"FROM {table}, copies ORDER BY copy"
            )
        database.execute(
            "UPDATE studies SET date = date + right(study, 4)::INT WHERE study <> 'original'"
        )
        database.execute(
            "INSERT INTO taste.fingerprints SELECT copy, digest || ' ' || ?, NULL FROM copies",
            [kinds.model_version("profile")],
        )
    refresh_histories(lab)
    original = lab.reports / "original"
    pages = [(str(page.relative_to(original)), "") for page in original.rglob("*.html")]
    # Empty pages, as a thousand reports would fill many gigabytes.
    with mock.patch.object(reports, "_study_pages", lambda *_: pages):
        reports.refresh_reports(lab)


def show(title: str, runs: list[Cost]) -> tuple[float, float]:
    figures = [(run.wall_seconds, run.seconds, len(run.output.splitlines())) for run in runs]
    wall, cpu, lines = map(statistics.median, zip(*figures, strict=True))
    print(f"| {title} | {wall:.1f} | {cpu:.1f} | {lines:.0f} |", flush=True)
    return wall, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="build the lab here, or reuse it from here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        lab = Lab.at(options.keep or home / "large")
        if not lab.root.exists():
            build(lab, options.studies)
        print(f"results.duckdb: {lab.results.stat().st_size / 1e6:.0f} MB\n")
        print("| Run | Wall s | CPU s | Lines |\n|---|---|---|---|")
        show("Nothing new, hashing every file", [taste("run", "--lab", lab.root)])
        show("Nothing new", [taste("run", "--lab", lab.root) for _ in range(options.repeats)])
        empty, large = [], []
        for seed in range(options.repeats):
            study = home / f"{home.name}-{seed}"
            simulate(study, options.studies + len(study_states(lab)), *SMALL, "--seed", seed)
            empty.append(taste("run", study, "--lab", home / f"empty-{seed}"))
            large.append(taste("run", study, "--lab", lab.root))
        alone, among = show("One study, empty lab", empty), show("One study, large lab", large)
        print(f"\nRatio: {among[0] / alone[0]:.2f} in wall time, {among[1] / alone[1]:.2f} in CPU")


if __name__ == "__main__":
    main()
