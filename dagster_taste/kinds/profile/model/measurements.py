"""What this study alone says of each panelist, with no pull toward the panel.

The published measures are pooled. Averaging them over studies would count the prior once per
study, so a panel's history starts from these instead.
"""

from typing import Any

import numpy as np
from scipy.special import digamma, polygamma

from dagster_taste.stats.intervals import typical
from .posterior import Posterior
from .stan_data import Problem


def measurements(problem: Problem, posterior: Posterior) -> list[dict[str, Any]]:
    """Rows of `panelist_measurements`, given the posterior means of everything else."""
    means = {name: draws.mean(axis=0) for name, draws in posterior.draws.items()}
    spread2, count = np.exp(2 * means["log_spread"]), len(problem.panel.panelists)
    projection, information, log_noise, weights = np.zeros((4, count))
    for each, s, usual in zip(
        posterior.attributes, problem.sums, means["by_attribute"], strict=True
    ):
        (gain, noise, tau, nu), own = usual[:4], each.series
        j = [one.panelist for one in each.fit.attribute.varying]
        scale_use, own_noise, _ = means["by_panelist"][[problem.panelists[k] for k in j]].T
        within = noise**2 + s[10]
        yy, my, mm = s[1:4] / within + s[5:8] / (within + s[9] + s[8] * tau**2)
        my, mm, n = gain * my, gain**2 * mm, s[0] + s[4]
        # An attribute that is missed or scored backwards is another fault than narrow scale use.
        follows = 1 - (own.p_reversed + own.p_missed) * (scale_use > 0)
        weight = follows / (own_noise**2 + (spread2 + scale_use**2 / (2 * nu)) * mm)
        projection[j] += weight * my
        information[j] += weight * mm
        slope = np.where(follows > 0.5, (my + 4 * scale_use) / (mm + 4), my / (mm + 1))
        squares = np.maximum(yy - 2 * slope * my + slope**2 * mm, 0.01 * n)
        # The log of a mean square is biased low, the more so the fewer its terms.
        weight = 1 / (polygamma(1, n / 2) / 4 + 0.5 / nu)
        log_noise[j] += weight * (np.log(squares / 2) - digamma(n / 2)) / 2
        weights[j] += weight
    shared = problem.rough.luck
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = np.exp(log_noise / weights)
        columns = {
            "scale_use": projection / information * posterior.followed,
            "scale_use_se": np.where(
                information > 0, np.hypot(information**-0.5, shared[0]), np.nan
            ),
            "noise": noise / typical(noise[None]),
            "log_noise_se": np.where(weights > 0, np.hypot(weights**-0.5, shared[1]), np.nan),
        }
    return [
        {"panelist": panelist} | {name: values[j] for name, values in columns.items()}
        for j, panelist in enumerate(problem.panel.panelists)
    ]
