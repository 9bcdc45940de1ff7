"""CPU time and memory by the shape of a study, through each way in which users run one.

`growth` takes every kind at a usual size, and at ten times that along each dimension. `cliffs` sets
awkward shapes beside the chocolates. Each measurement is a process of its own, with its imports.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from daily_log import write_log
from harness import show
from processes import TASTE, Cost, cost

from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.kinds.profile.simulator import REALISTIC, SERVING, simulate_profile, sized_design
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial

USUAL = {
    "profile": {"panelists": 12, "products": 6, "replicates": 2, "attributes": 12},
    "preference": {"panelists": 40, "products": 2, "replicates": 2, "batches": 2},
    # Nine products are refused, and the other kinds that lack them have a fixed number.
    "same-different": {"panelists": 12, "replicates": 2},
    "triangle": {"panelists": 30, "replicates": 2},
    "difference-from-control": {"panelists": 12, "replicates": 2},
    "identification": {"panelists": 12, "replicates": 2},
    "consumer": {"panelists": 100, "products": 5, "ticks": 10},
    "ranking": {"panelists": 40, "products": 4, "replicates": 1},
    "threshold": {"panelists": 20, "replicates": 1, "steps": 8},
    "a-not-a": {"panelists": 30, "replicates": 1},
    "in-out": {"panelists": 10, "replicates": 1, "products": 3},
    "split log": {"days": 5, "products": 2, "panelists": 6},
}
ANALYSE = "import sys, dagster_taste; dagster_taste.analyse(sys.argv[1])"
# One tick sees the files, the next finds them settled, and the run that it asks for follows.
SENSOR = """
import pathlib, shutil, sys, dagster as dg, dagster_taste
study, lab = map(pathlib.Path, sys.argv[1:])
shutil.copytree(study, lab / "inbox" / "study")
(lab / "lab.toml").write_text("settle_seconds = 0")
defs, cursor = dagster_taste.build_definitions(lab), None
(lab / "dagster").mkdir()
with dg.DagsterInstance.local_temp(str(lab / "dagster")) as instance:
    sensor = next(each for each in defs.sensors if each.name.endswith("inbox"))
    for _ in range(2):
        context = dg.build_sensor_context(instance, cursor=cursor, definitions=defs)
        tick = sensor.evaluate_tick(context)
        cursor = tick.cursor
    (request,), (added,) = tick.run_requests, tick.dynamic_partitions_requests
    instance.add_dynamic_partitions(added.partitions_def_name, added.partition_keys)
    job = defs.resolve_job_def(sensor.job_name)
    job.execute_in_process(instance=instance, partition_key=request.partition_key)
"""


def through(interface: str, study: Path, lab: Path) -> Cost:
    commands = {
        "check": (TASTE, "check", study, "--lab", lab),
        "run": (TASTE, "run", study, "--lab", lab),
        "sensor": (sys.executable, "-c", SENSOR, study, f"{lab}-sensor"),
        "analyse": (sys.executable, "-c", ANALYSE, study),
    }
    return cost(*commands[interface])


def write(study: Path, kind: str, size: dict[str, int], seed: int) -> None:
    if kind == "split log":
        products = numbered("SKU ", size["products"])
        write_log(lab := Path(f"{study}-log"), [0] * size["days"], products, size["panelists"])
        (lab / "inbox/release").rename(study)
    elif kind == "preference" and size["products"] > 2:
        # Ten times the answers too. If everybody met every pair, it would be 190 times.
        preference(40, size["products"], 800, seed).write(study)
    else:
        options = [f"--{dimension}={n}" for dimension, n in size.items()]
        cost(TASTE, "simulate", study, "--kind", kind, "--seed", seed, *options)


def growth(home: Path, kinds: list[str], interfaces: list[str], seed: int) -> Iterator[list[str]]:
    for kind in kinds:
        usual: list[Cost] = []
        # The scripts of the other two run one study.
        usable = [each for each in interfaces if kind != "split log" or each in ("check", "run")]
        for grown in (None, *USUAL[kind]):
            study = home / f"{kind}-{grown}"
            write(
                study,
                kind,
                {d: n * (10 if d == grown else 1) for d, n in USUAL[kind].items()},
                seed,
            )
            costs = [through(each, study, Path(f"{study}-lab")) for each in usable]
            usual = usual or costs
            cells = [
                f"× {own.seconds / base.seconds:.1f}" if grown else f"{own.seconds:.1f} s"
                for own, base in zip(costs, usual, strict=True)
            ]
            cells += [""] * (len(interfaces) - len(usable))
            peak = max(each.megabytes for each in costs)
            yield [kind, f"10 × {grown}" if grown else "usual", *cells, f"{peak:.0f}"]


def profile(panelists: int, products: int, attributes: int, tasted: int, seed: int) -> Simulated:
    """Each person tastes so many of the products, in sittings of up to six."""
    design = sized_design(panelists, products, 1)
    if products > 6:
        rng = np.random.default_rng(seed)
        turn = pl.col("lot").rank("ordinal").over("panelist").cast(int) - 1
        design = design.with_columns(lot=rng.random(len(design))).filter(turn < tasted)
        design = design.with_columns(session=(turn // 6 + 1).cast(str), position=turn % 6 + 1)
    return simulate_profile(design, numbered("A", attributes), seed, breaks=REALISTIC)


def preference(panelists: int, products: int, answers: int | None, seed: int) -> Simulated:
    """So many answers in all, on pairs that are drawn by lot; or else one on each pair."""
    worths = dict(zip(numbered("Product ", products), np.linspace(0, 1.5, products), strict=True))
    trial = Trial(panelists, answers=2 if answers else 1, batches=1, pairs=1, pair_sd=0)
    whole = simulate_preference(worths, trial, seed)
    return replace(whole, rows=whole.rows.sample(answers, seed=seed)) if answers else whole


def club(seed: int) -> Simulated:
    """Eighty people and 700 products, of which 17 taste six at each meeting."""
    rng, people = np.random.default_rng(seed), numbered("P", 80)
    meetings = np.array_split(numbered("Product ", 700), 117)
    servings = [
        (str(who), str(meeting), "1", position, str(product))
        for meeting, products in enumerate(meetings, 1)
        for who in rng.choice(people, 17, replace=False)
        for position, product in enumerate(products, 1)
    ]
    design = pl.DataFrame(servings, SERVING, orient="row")
    return simulate_profile(design, ["Quality"], seed, breaks=REALISTIC)


def cliffs(home: Path, chocolates: Path, among: str, seed: int) -> Iterator[list[str]]:
    shapes: dict[str, Callable[[], Simulated | Path]] = {
        "Profile, 400 × 5 × 5": lambda: profile(400, 5, 5, 5, seed),
        "Profile, 10 × 150 × 1": lambda: profile(10, 150, 1, 150, seed),
        "Profile, 10 × 150 × 10 in incomplete blocks": lambda: profile(10, 150, 10, 60, seed),
        "Profile, a club of 80 with 700 products": lambda: club(seed),
        "Profile, 155 real scores of one attribute": lambda: chocolates.with_name("one-attribute"),
        "Preference, 2,000 people × 2 answers": lambda: preference(2000, 2, 4000, seed),
        "Preference, 40 products, 1,000 answers": lambda: preference(50, 40, 1000, seed),
        "Preference, 350 people on all pairs of 12": lambda: preference(350, 12, None, seed),
    }
    usual = min(through("run", chocolates, home / f"chocolates-{turn}") for turn in range(2))
    yield ["The chocolates", f"{usual.seconds:.1f}", "1", f"{usual.megabytes:.0f}", ""]
    for number, (name, make) in enumerate(shapes.items()):
        if among not in name:
            continue
        if isinstance(study := make(), Simulated):
            study.write(study := home / f"shape-{number}")
        seconds, megabytes, *_ = through("run", study, lab := home / f"lab-{number}")
        with duckdb.connect(lab / "results.duckdb", read_only=True) as database:
            ((attempts,),) = database.sql("SELECT max(attempts) FROM fit_diagnostics").fetchall()
        yield [
            name,
            f"{seconds:.1f}",
            f"{seconds / usual.seconds:.1f}",
            f"{megabytes:.0f}",
            attempts,
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts, interfaces = ["cliffs", "growth"], ["check", "run", "sensor", "analyse"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--kinds", nargs="+", choices=list(USUAL), default=list(USUAL))
    parser.add_argument("--through", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--cliff", default="", help="only those with this in their name")
    parser.add_argument("--seed", type=int, default=4000)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if "cliffs" in chosen.only:
            rows = cliffs(
                Path(temporary), Path("../shared/data/chocolates"), chosen.cliff, chosen.seed
            )
            show("Cliffs", ["Study", "CPU s", "Over the chocolates'", "MB", "Attempts"], rows)
        if "growth" in chosen.only:
            rows = growth(Path(temporary), chosen.kinds, chosen.through, chosen.seed)
            show("Growth", ["Kind", "Size", *chosen.through, "MB"], rows)
