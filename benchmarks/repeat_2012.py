"""Wiekvoet's 2012 simulation on the chocolates design: its inputs beside what we recover."""

from functools import partial
from pathlib import Path

import numpy as np
from harness import options, over_seeds, show

from dagster_taste.analyses.profiling.model.contrasts import reduce_scores
from dagster_taste.analyses.profiling.model.posterior import fit_profile
from dagster_taste.analyses.profiling.model.stan_data import ModelInput
from dagster_taste.analyses.profiling.settings import Limits
from dagster_taste.kinds.profile.simulator import Variation, simulate_profile
from dagster_taste.planning.simulated import numbered
from dagster_taste.studies.reading import read_study

MEANS = np.array([6.98, 6.60, 4.84, 6.36, 6.66, 6.48])
INPUTS = {
    "sd of level": 0.978,
    "sd of order": 0.383,
    "sd of sitting": 0.191,
    "mean of log noise": 0.387,
    "sd of log noise": 0.323,
    "sd of scale use": 0.22,
    "correlation with true scale use": 1,
    **{f"mean of product {p}": mean for p, mean in enumerate(MEANS, 1)},
}
VARIATION = Variation(
    noise=np.exp(0.387),
    disagreement=0,
    level=0.978,
    sitting=0.191,
    order=0.383,
    scale_use=0.22,
    log_noise=0.323,
    per_attribute=0,
)


def recovered(attributes: int, seed: int) -> list[float]:
    simulated = simulate_profile(
        read_study(Path("../shared/data/chocolates")).rows,
        numbered("A", attributes),
        seed,
        variation=VARIATION,
        scale=(MEANS.mean() - 5, MEANS.mean() + 5),
        effects=np.tile(MEANS[:, None], attributes),
    )
    problem = ModelInput.of(reduce_scores(simulated.rows, simulated.settings))
    fit = fit_profile(problem, Limits(), dict.fromkeys(simulated.rows["attribute"], 0.5), seed)
    if fit.failure:
        raise RuntimeError(fit.failure)
    panel, each = fit.posterior.people.overall, fit.posterior.attributes
    true_scale_use = simulated.truth["panelists"]["scale_use"]
    return [
        np.mean([one.levels.level_sd for one in each]),
        np.mean([one.order_effect.std(axis=1, ddof=1) for one in each]),
        np.mean([one.levels.sitting_sd for one in each]),
        fit.posterior.people.series["noise"].log().mean(),
        np.log(panel["noise"]).std(axis=1, ddof=1).mean(),
        panel["scale_use"].std(axis=1, ddof=1).mean(),
        np.corrcoef(panel["scale_use"].mean(axis=0), true_scale_use)[0, 1],
        *np.mean([one.levels.grand_mean[:, None] + one.product_effect for one in each], (0, 1)),
    ]


if __name__ == "__main__":
    chosen = options(__doc__, ["1", "14"], runs=6)
    columns = []
    for size in chosen.only:
        runs = np.array(over_seeds(partial(recovered, int(size)), chosen.seeds, size))
        columns.append([f"{row.mean():.2f} ({row.std(ddof=1):.2f})" for row in runs.T])
    header = ["Quantity", "Input", *(f"{size} attribute(s)" for size in chosen.only)]
    show("Mean (sd) over simulations", header, zip(INPUTS, INPUTS.values(), *columns, strict=True))
