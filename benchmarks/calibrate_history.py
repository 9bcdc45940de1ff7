"""How soon a panelist who slips is alerted, over simulated panels of 12 studies."""

import datetime
from functools import partial

import numpy as np
import polars as pl
from harness import options, over_seeds, published, share, show

from dagster_taste.analyses.history.panelists import panelist_history
from dagster_taste.kinds.profile.simulator import REALISTIC, simulate_profile, sized_design
from dagster_taste.planning.simulated import numbered

STUDIES, PANELISTS = 12, 12
# Six people change, each from a study between the 7th and the 11th; the rest stay as they are.
# A wider or a smaller range multiplies signal and error alike, and should not be alerted.
RANGES = {"range × 1.6": 1.6, "range × 0.55": 0.55}
CHANGES = [*RANGES, *["noise doubles", "scale use halves"] * 2] + [None] * (PANELISTS - 6)


def panel(attributes: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    people = pl.DataFrame(
        {
            "panelist": numbered("P", PANELISTS),
            "true_scale_use": rng.normal(1, 0.2, PANELISTS),
            "true_noise": rng.lognormal(0, 0.2, PANELISTS),
            "change": CHANGES,
            "onset": rng.integers(7, STUDIES, PANELISTS),
        }
    )
    measurements = []
    for turn in range(1, STUDIES + 1):
        change = pl.when(pl.col("onset") <= turn).then("change")
        traits = people.select(
            "panelist",
            scale_use=pl.col("true_scale_use") / (1 + change.eq_missing("scale use halves")),
            noise=pl.col("true_noise") * (1 + change.eq_missing("noise doubles")),
            range=change.replace_strict(RANGES, default=1.0),
        )
        design, names = sized_design(PANELISTS, 6, 2), numbered("A", attributes)
        simulated = simulate_profile(
            design, names, 100 * seed + turn, breaks=REALISTIC, traits=traits
        )
        measured = published(simulated.study())["panelist_measurements"]
        measurements.append(measured.with_columns(study=turn, date=datetime.date(2026, turn, 1)))
    history = pl.DataFrame(
        list(panelist_history(pl.concat(measurements))), infer_schema_length=None
    )
    return history.join(people, on="panelist").with_columns(pl.col("alert").cast(str), panel=seed)


def figures(history: pl.DataFrame) -> list[tuple[str, str]]:
    since, alerted = pl.col("study") - pl.col("onset"), pl.col("alert").is_not_null()
    rows = []
    for change in CHANGES[:4]:
        soon = history.filter(since.is_between(0, 1), change=change)
        people = soon.group_by("panel", "panelist").agg(caught=alerted.any())
        rows.append((f"Alerted within two studies: {change}", share(people, pl.col("caught"))))
    stable = history.filter(pl.col("change").is_null() | (since < 0), pl.col("study") > 1)
    relative = pl.col("true_scale_use") / pl.col("true_scale_use").mean().over("panel")
    sixth = history.filter(study=6).with_columns(true=relative)
    covered = pl.col("true").is_between("scale_use_lo", "scale_use_hi")
    correlation = sixth.select(pl.corr("scale_use", "true")).item()
    return [
        *rows,
        ("Stable panelist-studies with an alert", share(stable, alerted)),
        ("Running scale use after six studies: correlation with the truth", f"{correlation:.3f}"),
        ("Running scale use after six studies: coverage", share(sixth, covered)),
    ]


if __name__ == "__main__":
    chosen = options(__doc__, ["history"], runs=8, attributes=12)
    show(
        "History",
        ["Measure", "Result"],
        figures(pl.concat(over_seeds(partial(panel, chosen.attributes), chosen.seeds, "panels"))),
    )
