"""CPU time on the chocolates against JAGS and lmerTest, and with ten times the panelists.

Needs R with rjags and lmerTest, for instance from

    micromamba create -p ENV -c conda-forge r-base r-rjags jags r-coda r-lmertest
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from harness import published, show

from dagster_taste.analysis.reading import read_study
from dagster_taste.kinds.profile.simulator import REALISTIC, simulate_profile, sized_design
from dagster_taste.planning.simulated import numbered
from dagster_taste.study import Study


def timed(study: Study) -> tuple[float, float, int]:
    """CPU seconds in the sampler and around it, and the attempts that the gate took."""
    started = time.process_time()
    fit = published(study)["fit_diagnostics"].row(0, named=True)
    return fit["sampler_cpu_seconds"], time.process_time() - started, fit["attempts"]


def against_jags(shared: Path, rscript: str) -> None:
    folder = shared / "data" / "chocolates"
    command = [rscript, shared / "peers" / "profile_jags.R", folder / "chocolates.csv"]
    baseline = float(subprocess.check_output(command, text=True).split()[-1])
    study = read_study(folder)
    seeded = [study.settings.model_copy(update={"seed": seed}) for seed in range(1, 6)]
    ours = [timed(replace(study, settings=settings))[0] for settings in seeded]
    mean = statistics.mean(ours)
    rows = [
        ("JAGS", f"{baseline:.1f}"),
        ("Ours, seeds 1 to 5", ", ".join(f"{seconds:.1f}" for seconds in ours)),
        ("JAGS over our mean", f"{baseline / mean:.1f}×"),
    ]
    show("The chocolates", ["Sampler", "CPU seconds"], rows)


def cpu_seconds(*command: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def whole_commands(shared: Path, rscript: str) -> None:
    """The least of three turns each, since other work only ever adds to a time."""
    folder, taste = shared / "data" / "chocolates", Path(sys.executable).with_name("taste")
    small = Path(__file__).parents[1] / "tests" / "cases" / "clean.csv"
    turns = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as lab:
            turns.append(
                [
                    cpu_seconds(taste, "run", folder, "--lab", lab),
                    cpu_seconds(
                        rscript, shared / "peers" / "profile_lmer.R", folder / "chocolates.csv"
                    ),
                    cpu_seconds(taste, "check", small),
                    cpu_seconds(sys.executable, "-c", "import great_expectations"),
                ]
            )
    run, lmer, check, imported = map(min, zip(*turns, strict=True))
    rows = [
        (name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")
        for name, ours, theirs in (
            ("`taste run`, against lmerTest", run, lmer),
            ("`taste check`, against importing Great Expectations", check, imported),
        )
    ]
    show("Whole commands", ["Command", "CPU seconds", "Baseline", "Ratio"], rows)


def scaling() -> None:
    rows = []
    for panelists in (29, 290):
        design = sized_design(panelists, 6, 2)
        simulated = simulate_profile(design, numbered("A", 14), 1, breaks=REALISTIC)
        sampler, around, attempts = timed(simulated.study())
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rows.append((panelists, f"{sampler:.1f}", f"{around:.1f}", attempts, f"{megabytes:.0f}"))
    show("Scaling", ["Panelists", "Sampler CPU s", "Other CPU s", "Attempts", "Peak MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parts = ["jags", "commands", "scaling"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    if "jags" in chosen.only:
        against_jags(chosen.shared, chosen.rscript)
    if "commands" in chosen.only:
        whole_commands(chosen.shared, chosen.rscript)
    if "scaling" in chosen.only:
        scaling()
