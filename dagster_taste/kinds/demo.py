"""The demo's studies: a panel in which one person slips, a quality lab, and product tests."""

import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import tomlkit

from dagster_taste.kinds.a_not_a.simulator import simulate_a_not_a
from dagster_taste.kinds.consumer.simulator import simulate_consumers
from dagster_taste.kinds.difference_from_control.simulator import CONTROL, simulate_lots
from dagster_taste.kinds.forced_choice.simulator import simulate_forced_choice
from dagster_taste.kinds.identification.simulator import simulate_screening
from dagster_taste.kinds.in_out.simulator import simulate_votes
from dagster_taste.kinds.preference.simulator import simulate_preference
from dagster_taste.kinds.profile.quality_simulator import simulate_spikes, simulate_storage
from dagster_taste.kinds.profile.simulator import REALISTIC, complete_design, simulate_profile
from dagster_taste.kinds.ranking.simulator import simulate_rankings
from dagster_taste.kinds.same_different.simulator import simulate_same_different
from dagster_taste.kinds.threshold.simulator import simulate_thresholds
from dagster_taste.planning.simulated import Simulated, numbered
from dagster_taste.planning.trial_plan import Trial
from dagster_taste.reading.study_files import SETTINGS_FILE

_PANELISTS = numbered("P", 10)
_BARS = ["Classic", "Dark 70", "Less sugar", "Milk", "New supplier"]
_ATTRIBUTES = ["Sweet", "Bitter", "Sour", "Cocoa", "Milky", "Caramel", "Snap", "Melt", "Grainy"]
# Against an average bar, in the order of the two lists above.
_RECIPES = np.array(
    [
        [0.7, -0.2, 0.0, 0.0, 0.2, 0.3, 0.3, 0.0, -0.3],
        [-2.0, 2.4, 1.0, 2.3, -2.2, -1.2, 1.5, -1.0, 0.2],
        [-1.2, 0.6, 0.2, 0.3, 0.0, -0.6, 0.3, -0.3, 0.9],
        [2.0, -2.4, -1.0, -2.3, 2.2, 1.4, -1.8, 1.5, -0.6],
        [0.6, -0.1, 1.0, -0.1, 0.1, 0.2, 0.2, 0.0, -0.2],
    ]
)
# For each day of a week, how far each product's lot is from its control.
_LOTS = [(0.0, 0.0), (0.1, 0.0), (0.9, 0.1), (0.0, 2.6), (0.0, 0.2)]
_MONDAY = datetime.date(2026, 4, 6)
LOG, MISLABELLED = "demo-lots", "demo-lots 2026-04-09 Milk"
_SLIPPING, _NOISE_BY_WEEK = "P07", (1.0, 1.0, 1.3, 2.0, 2.4)


def write_demo(folder: Path) -> list[Path]:
    """Writes one folder per study, and returns them. Those that need no Stan model come first."""
    studies = {
        "demo-factories": simulate_same_different(
            [["Ghent", "Leeds"], ["Turin"]], Trial(panelists=6, answers=9), 1
        ),
        "demo-consumers": simulate_consumers(
            {"Classic": 6.8, "Less sugar": 5.9, "Milk": 6.3},
            90,
            1,
            jar=["Sweetness", "Cocoa flavour"],
            ticks=["Waxy", "Nutty", "Dry", "Creamy"],
        ),
        "demo-a-not-a": simulate_a_not_a(1.0, 30, 1, 1),
        "demo-threshold": simulate_thresholds(12, 1),
        "demo-wrappers": simulate_votes({"Control": 0.1, "Reel 7": 0.1, "Reel 8": 0.9}, 10, 1),
        "demo-screening": simulate_screening(8, 2, 1),
        "demo-less-sugar": simulate_preference(
            {"Classic": 1.2, "Less sugar": 0.0}, Trial(panelists=60, batches=6), 1
        ),
        "demo-triangle": simulate_forced_choice("triangle", 1.8, Trial(15, answers=4), 1),
        "demo-ranking": simulate_rankings({"Classic": 1.0, "Dark 70": 0.0, "Milk": 0.3}, 40, 1),
        **_quality_lab(),
        **{f"demo-bars-week-{week}": _week(week) for week in range(1, len(_NOISE_BY_WEEK))},
        "demo-bars": _week(len(_NOISE_BY_WEEK)),
    }
    for name, simulated in studies.items():
        simulated.write(folder / name)
    write_log(folder / LOG)
    return [folder / name for name in (*studies, LOG)]


def write_log(folder: Path, corrected: bool = True) -> None:
    """A week of lots in one log. Until it is corrected, one day's cups have each other's labels."""
    days = []
    for n, offsets in enumerate(_LOTS):
        for p, product in enumerate(("Dark", "Milk")):
            # Wednesday's dark lot is held, and tasted again on Thursday.
            lot = f"Lot {101 + 100 * p + n - ((n, p) == (3, 0))}"
            rows = simulate_lots({lot: offsets[p]}, 10, 10 * p + n, noise=0.8).rows
            if not corrected and (n, p) == (3, 1):
                rows = rows.with_columns(pl.col("product").replace({lot: CONTROL, CONTROL: lot}))
            date = pl.lit(_MONDAY + datetime.timedelta(n))
            columns = {"Panelist": "panelist", "Lot": "product", "Difference": "score"}
            days.append(rows.select(Date=date, SKU=pl.lit(product), **columns))
    folder.mkdir(parents=True, exist_ok=True)
    pl.concat(days).write_csv(folder / "log.csv")
    settings: dict[str, object] = {
        "kind": "difference-from-control",
        "split": ["Date", "SKU"],
        "panel": "demo quality",
    }
    settings |= {"control": CONTROL, "scale": [0, 10], "margin": 1}
    (folder / SETTINGS_FILE).write_text(tomlkit.dumps(settings), encoding="utf-8")


def _quality_lab() -> dict[str, Simulated]:
    """A qualification round and a storage test."""
    tasters = dict.fromkeys(_PANELISTS, (0.92, 0.08)) | {"P02": (0.4, 0.05), "P09": (0.9, 0.65)}
    qualification = simulate_spikes(tasters, 3, 1, confused="P05")
    changes = {
        "Foil": {"Stale": lambda day: day / 250, "Snap": lambda day: 0.0},
        "Paper": {"Stale": lambda day: day / 45, "Snap": lambda day: -day / 90},
    }
    return {
        "demo-qualification": _with(
            qualification, panel="demo quality", date=_MONDAY - datetime.timedelta(3)
        ),
        "demo-storage": simulate_storage(changes, [0, 30, 60, 90, 120], 10, 1, noise=0.8),
    }


def _with(simulated: Simulated, **settings: object) -> Simulated:
    return replace(simulated, settings=simulated.settings.model_copy(update=settings))


def _week(week: int) -> Simulated:
    scale_use, noise = np.random.default_rng(0).normal(1, 0.1, (2, len(_PANELISTS)))
    noise[_PANELISTS.index(_SLIPPING)] = _NOISE_BY_WEEK[week - 1]
    scale_use[_PANELISTS.index(_SLIPPING)] = _NOISE_BY_WEEK[week - 1] ** -0.5
    present = [who for who in _PANELISTS if (who, week) != ("P03", 2)]
    simulated = simulate_profile(
        complete_design(present, _BARS, replicates=2),
        _ATTRIBUTES,
        week,
        breaks=REALISTIC,
        faults=("reversed",) if week == len(_NOISE_BY_WEEK) else (),
        effects=_RECIPES,
        traits=pl.DataFrame({"panelist": _PANELISTS, "scale_use": scale_use, "noise": noise}),
    )
    known = {
        "panel": "demo chocolate",
        "date": datetime.date(2026, 2, 23) + datetime.timedelta(weeks=week),
    }
    return _with(simulated, **known)
