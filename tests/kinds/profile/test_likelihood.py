"""The panelists' likelihood in Stan, against the integrals that it stands for."""

import cmdstanpy
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

from dagster_taste.analyses.profiling.model.contrasts import reduce_scores
from dagster_taste.analyses.profiling.model.stan_data import MISSED_SD, P_REVERSED, ModelInput
from dagster_taste.inference.programs import compiled
from dagster_taste.inference.toolchain import find_toolchain
from dagster_taste.kinds.profile.simulator import simulate_profile, sized_design


def dense(data, at):
    """With each series' variances integrated on a grid."""
    j, a = data["panelist"] - 1, data["attribute"] - 1
    z = at["scale_z"]
    scale_use = data["scale_guess"] + data["scale_se"] * z * (1 + data["scale_tails"] * z**2)
    noise = at["own_noise"] - at["own_noise"].mean()
    apart = at["coupling"] * noise + at["own_disagreement"] - at["own_disagreement"].mean()
    missed = expit(at["logit_missed"])[a]
    spread = np.exp(at["log_spread"]) * (1 + np.exp(noise[j])) / 2

    def density(mean, sd):
        return stats.norm.pdf(data["slope"], mean, np.sqrt(data["slope_variance"] + sd**2))

    steep = scale_use[j] / (1 - missed)
    sloped = density(steep, spread) + P_REVERSED * density(-steep, spread)
    total = np.log((1 - missed) * sloped + missed * density(0, MISSED_SD)).sum()
    within = np.exp(2 * (at["attribute_noise"][a] + noise[j]))
    tau = (at["attribute_noise"] + at["usual_disagreement"] + at["attribute_disagreement"])[a]
    between = within + data["repeats"] * np.exp(2 * (tau + apart[j]))
    nu, grid = np.exp(at["log_nu"]), np.geomspace(1e-3, 1e3, 3000)[:, None]
    parts = zip((within, between), data["squares"], data["freedom"], strict=True)
    for usual, squares, freedom in parts:
        prior = stats.invgamma.logpdf(grid, nu / 2, scale=nu * usual / 2) + np.log(grid)
        total += logsumexp(prior - (freedom * np.log(grid) + squares / grid) / 2, axis=0).sum()
    return total


def test_the_density_moves_with_the_data_as_a_dense_computation_does():
    """Between two studies at one point, the priors cancel."""
    simulated = simulate_profile(sized_design(5, 4, 2), ["a", "b"], 0, faults=("reversed", "blind"))
    data = ModelInput.of(reduce_scores(simulated.rows, simulated.settings)).stan_data()
    rng, toolchain = np.random.default_rng(0), find_toolchain()
    slope, missed = -data["slope"][::-1], data["slope_variance"] + MISSED_SD**2
    other = data | {
        "slope": slope,
        "density_if_missed": stats.norm.pdf(slope, 0, np.sqrt(missed)) * np.sqrt(2 * np.pi),
        "squares": data["squares"] * rng.uniform(0.3, 3, data["squares"].shape),
    }
    sizes = {
        (): ("log_usual_sd", "coupling", "usual_disagreement", "log_spread", "log_nu"),
        (2,): (
            *("log_size", "log_error", "log_order_sd"),
            *("attribute_noise", "attribute_disagreement", "logit_missed"),
        ),
        (3,): ("log_sd",),
        (5,): ("own_noise", "scale_z", "own_disagreement"),
    }
    cmdstanpy.set_cmdstan_path(str(toolchain.cmdstan))
    model = cmdstanpy.CmdStanModel(exe_file=compiled("profiling", toolchain))
    for _ in range(3):
        at = {name: rng.normal(0, 0.5, size) for size, names in sizes.items() for name in names}
        at["log_nu"] = rng.uniform(2, 3)
        one, two = (model.log_prob(at, x, sig_figs=12)["lp__"].item() for x in (data, other))
        assert one - two == pytest.approx(dense(data, at) - dense(other, at), abs=1e-4)
