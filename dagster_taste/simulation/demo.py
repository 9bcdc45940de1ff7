"""The demo's studies."""

from pathlib import Path

from dagster_taste.simulation.profile import REALISTIC, complete_design, simulate_profile
from dagster_taste.simulation.simulated import numbered
from dagster_taste.simulation.trials import (
    Trial,
    simulate_forced_choice,
    simulate_preference,
    simulate_same_different,
)

_BARS = ["Classic", "Dark 70", "Less sugar", "Milk", "New supplier"]
_ATTRIBUTES = ["Sweet", "Bitter", "Sour", "Cocoa", "Milky", "Caramel", "Snap", "Melt", "Grainy"]


def write_demo(folder: Path) -> list[Path]:
    """Writes one folder per study, and returns them."""
    design = complete_design(numbered("P", 10), _BARS, replicates=2)
    studies = {
        "demo-bars": simulate_profile(
            design, _ATTRIBUTES, 1, breaks=REALISTIC, faults=("noisy", "reversed")
        ),
        "demo-less-sugar": simulate_preference(
            {"Classic": 1.2, "Less sugar": 0.0}, Trial(panelists=60, batches=6), 1
        ),
        "demo-factories": simulate_same_different(
            [["Ghent", "Leeds"], ["Turin"]], Trial(panelists=6, answers=9), 1
        ),
        "demo-triangle": simulate_forced_choice("triangle", 1.8, Trial(panelists=15, answers=4), 1),
    }
    for name, simulated in studies.items():
        simulated.write(folder / name)
    return [folder / name for name in studies]
