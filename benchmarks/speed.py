"""CPU time on the chocolates against JAGS and lmerTest.

Needs R with rjags and lmerTest, for instance from

    micromamba create -p ENV -c conda-forge r-base r-rjags jags r-coda r-lmertest
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import published, show
from processes import TASTE, cost

from dagster_taste.studies.reading import read_study
from dagster_taste.study import Study


def sampler_seconds(study: Study) -> float:
    return published(study)["fit_diagnostics"]["sampler_cpu_seconds"].item()


def against_jags(shared: Path, rscript: str) -> None:
    folder = shared / "data" / "chocolates"
    command = [rscript, shared / "peers" / "profile_jags.R", folder / "chocolates.csv"]
    baseline = float(subprocess.check_output(command, text=True).split()[-1])
    study = read_study(folder)
    seeded = [study.settings.model_copy(update={"seed": seed}) for seed in range(1, 6)]
    ours = [sampler_seconds(replace(study, settings=settings)) for settings in seeded]
    mean = statistics.mean(ours)
    rows = [
        ("JAGS", f"{baseline:.1f}"),
        ("Ours, seeds 1 to 5", ", ".join(f"{seconds:.1f}" for seconds in ours)),
        ("JAGS over our mean", f"{baseline / mean:.1f}×"),
    ]
    show("The chocolates", ["Sampler", "CPU seconds"], rows)


def whole_commands(shared: Path, rscript: str, repeats: int, copies: int) -> None:
    """The least of several turns each, since other work only ever adds to a time."""
    folder = shared / "data" / "chocolates"
    small = Path(__file__).parents[1] / "tests" / "cases" / "clean.csv"
    turns = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as home:
            several = [shutil.copytree(folder, f"{home}/copy-{n}") for n in range(1 + copies)]
            turns.append(
                [
                    cost(TASTE, "run", folder, "--lab", f"{home}/lab"),
                    cost(TASTE, "run", *several, "--lab", f"{home}/larger-lab"),
                    cost(rscript, shared / "peers" / "profile_lmer.R", folder / "chocolates.csv"),
                    cost(TASTE, "check", small),
                    cost(sys.executable, "-c", "import great_expectations"),
                ]
            )
    run, more, lmer, check, imported = (min(each).seconds for each in zip(*turns, strict=True))
    rows = [
        (name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")
        for name, ours, theirs in (
            ("`taste run`, against lmerTest", run, lmer),
            ("Each further copy in the same run", (more - run) / copies, lmer),
            ("`taste check`, against importing Great Expectations", check, imported),
        )
    ]
    show("Whole commands", ["Command", "CPU seconds", "Baseline", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--repeats", type=int, default=3, help="of each whole command")
    parser.add_argument("--copies", type=int, default=5, help="further ones, in one run")
    parts = ["jags", "commands"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    if "jags" in chosen.only:
        against_jags(chosen.shared, chosen.rscript)
    if "commands" in chosen.only:
        whole_commands(chosen.shared, chosen.rscript, chosen.repeats, chosen.copies)
