"""Whether the public profiling studies pass the convergence gate with default settings."""

from pathlib import Path

from harness import published, show

from dagster_taste.analysis.reading import read_study

COLUMNS = ["attempts", "max_rhat", "min_ess", "divergences", "sampler_cpu_seconds"]

if __name__ == "__main__":
    rows = []
    for name in ("chocolates", "bread", "wine", "tv", "chemosens", "coffee"):
        fit = published(read_study(Path("../shared/data") / name))["fit_diagnostics"]
        rows.append([name, *(f"{value:.4g}" for value in fit.select(COLUMNS).row(0))])
    show("Real studies", ["Study", *COLUMNS], rows)
