"""What the calibration benchmarks share: many simulations on all cores, and a table of figures."""

import argparse
import multiprocessing
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from typing import Any

import polars as pl
from rich.progress import track

from dagster_taste.studies.fitting import fit as analyse
from dagster_taste.study import Study


def options(
    description: str | None, parts: Iterable[str], runs: int, **sizes: int
) -> argparse.Namespace:
    """Each of the `sizes` is a further option, with its default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--runs", type=int, default=runs, help="simulations per scenario")
    parser.add_argument("--seed", type=int, default=4000, help="of the first simulation")
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    chosen = parser.parse_args()
    chosen.seeds = range(chosen.seed, chosen.seed + chosen.runs)
    return chosen


def over_seeds(simulate: Callable[[Any], Any], seeds: Sequence[Any], title: str) -> list[Any]:
    cores = int(os.environ.get("WORKERS", 0)) or None
    if cores == 1:
        return list(map(simulate, track(seeds, title, transient=True)))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        return list(track(pool.map(simulate, seeds), title, len(seeds), transient=True))


def published(study: Study) -> dict[str, pl.DataFrame]:
    """A benchmark that skipped its failed fits would flatter the model, so one stops it."""
    results = analyse(study)
    if results.failure:
        raise RuntimeError(results.failure)
    return results.tables


def share(frame: pl.DataFrame, condition: pl.Expr) -> str:
    return f"{frame.select(condition.mean()).item():.1%} of {frame.height}"


def show(title: str, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n## {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
