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
    spread2, nu = np.exp(2 * means["log_spread"]), np.exp(means["log_nu"])
    projection, information, log_noise, weights = np.zeros((4, len(problem.panel.panelists)))
    for a, fitted in enumerate(problem.attributes):
        effects = np.concatenate([means["product_effect"][:, a], means["order_effect"][:, a]])
        noise2 = fitted.noise_floor + np.exp(2 * means["log_attribute_noise"][a])
        for one in fitted.attribute.compared:
            j, contrasts, m = one.panelist, problem.decorrelated[one], one.basis.design @ effects
            k = problem.panelists[j]
            v = noise2 + means["attribute_disagreement"][a] ** 2 * one.basis.d
            own = posterior.attributes[a].series[j]
            residual = contrasts.y - own["scale_use"] * m
            squares, n = np.sum((residual**2 + contrasts.padding) / v), len(v)
            if one.varies:
                # The log of a mean square is biased low, the more so the fewer its terms.
                weight = 1 / (polygamma(1, n / 2) / 4 + 0.5 / nu)
                mean_square = max(squares / n, fitted.noise_floor / noise2)
                log_noise[j] += weight * (np.log(mean_square * n / 2) - digamma(n / 2)) / 2
                weights[j] += weight
            usual = np.exp(2 * means["log_panelist_noise"][k])
            padded = squares + np.sum(fitted.padding[one].variance / v)
            v = v * (nu * usual + padded) / (nu + n)
            q = np.sum(m * m / v)
            # An attribute scored backwards is another fault than narrow scale use.
            backwards = own["p_reversed"] if means["scale_use"][k] > 0 else 0
            weight = (1 - backwards) / (1 + spread2 * q)
            projection[j] += weight * np.sum(m * contrasts.y / v)
            information[j] += weight * q
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = np.exp(log_noise / weights)
        # Everyone's errors helped to shape the pattern, which lifts all slopes alike.
        pooled = information[list(problem.panelists)] @ means["scale_use"]
        lift = (projection.sum() - pooled) / information.sum()
        columns = {
            "scale_use": projection / information - lift,
            "scale_use_se": np.where(information > 0, information**-0.5, np.nan),
            "noise": noise / typical(noise[None]),
            "log_noise_se": np.where(weights > 0, weights**-0.5, np.nan),
        }
    return [
        {"panelist": panelist} | {name: values[j] for name, values in columns.items()}
        for j, panelist in enumerate(problem.panel.panelists)
    ]
