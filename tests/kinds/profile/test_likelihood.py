"""The fused likelihood against plain Stan, and both against a dense computation."""

import cmdstanpy
import numpy as np
import pytest
from scipy import special, stats

from dagster_taste.inference.programs import compiled
from dagster_taste.inference.toolchain import find_toolchain
from dagster_taste.kinds.profile.model.contrasts import reduce_scores
from dagster_taste.kinds.profile.model.series import contrasts_and_pattern
from dagster_taste.kinds.profile.model.series_posterior import draw_series
from dagster_taste.kinds.profile.model.stan_data import Problem
from dagster_taste.kinds.profile.simulator import Breaks, simulate_profile, sized_design


def problem_of(replicates=3, dropped=0.0):
    simulated = simulate_profile(
        sized_design(6, 4, replicates),
        ["a", "b"],
        0,
        breaks=Breaks(dropped=dropped),
        faults=("reversed", "blind"),
    )
    return Problem.of(reduce_scores(simulated.rows, simulated.settings))


def random_parameters(data, seed):
    rng = np.random.default_rng(seed)

    def centred(*shape):
        z = rng.normal(size=shape)
        return z - z.mean(axis=-1, keepdims=True)

    by_attribute = [
        "log_size",
        "log_error",
        "log_order_sd",
        "log_attribute_noise",
        "log_gain",
        "nu_z",
    ]
    return {name: rng.normal(0, 0.3, data["A"]) for name in by_attribute} | {
        "logit_missed": rng.normal(-1, 0.5, data["A"]),
        "logit_quiet": rng.normal(-1, 0.5, data["A"]),
        "attribute_disagreement_z": centred(data["A"]),
        "scale_z": rng.normal(size=data["J"]),
        "noise_z": rng.normal(size=data["J"]),
        "disagreement_z": centred(data["J"] if data["replicated"] else 1),
        "luck_z": centred(2, data["J"]),
        "log_panelist_sd": rng.normal(-1.5, 0.3, 3),
        "log_odds": rng.normal(-2, 0.3, 2),
        "log_usual_sd": 0.1,
        "log_disagreement": -0.5,
        "log_spread": -1.5,
        "log_nu": 2.5,
        "logit_own": -1.0,
        "coupling": 0.4,
    }


def dense(problem, values, a, series, sign=1):
    """Log masses by behaviour and by range, from full covariances; and the ranges."""
    fit, ranges = problem.attributes[a], np.geomspace(0.05, 20, 300)
    y, m = contrasts_and_pattern(fit, series, problem.rooms[series])
    y = sign * (y - problem.rough.shared[series])
    scale_use, own_noise, own_disagreement = values["by_panelist"][series.panelist]
    gain, noise, disagreement, usual_nu, *priors = values["by_attribute"][a]
    times, blur, rounding = problem.sums[a][8:, series.panelist]
    masses = []
    for prior, (follows, width, nu, scale, extra, coupled) in zip(
        priors, problem.behaviours, strict=True
    ):
        apart = (disagreement * own_disagreement) ** 2 + extra**2 + blur / times
        spread = gain * (follows**2 * np.exp(values["log_spread"]) + width)
        covariance = np.diag((noise * own_noise) ** 2 + rounding + apart * series.basis.d)
        normal = stats.multivariate_normal(cov=covariance + spread**2 * np.outer(m, m))
        means = np.outer(gain * follows * scale_use * ranges**coupled, m)
        precision, half = (scale / ranges) ** 2, (nu or usual_nu) / 2
        masses.append(
            np.log(prior * precision)
            + stats.gamma(half, scale=1 / half).logpdf(precision)
            + normal.logpdf((y - means) / ranges[:, None])
            - len(y) * np.log(ranges)
        )
    return np.array(masses), ranges


@pytest.fixture(scope="module")
def model():
    return cmdstanpy.CmdStanModel(exe_file=compiled("profiling", find_toolchain()))


@pytest.fixture(scope="module")
def point(model):
    """A study, a point in its parameter space, and what Stan derives from that point."""
    problem = problem_of()
    data = problem.stan_data()
    parameters = random_parameters(data, 2)
    fit = model.sample(
        data,
        chains=1,
        inits=parameters,
        fixed_param=True,
        iter_sampling=1,
        sig_figs=16,
        show_progress=False,
        adapt_engaged=False,
    )
    return problem, parameters, {name: x[0] for name, x in fit.stan_variables().items()}


@pytest.mark.parametrize("replicates", [1, 3])
def test_the_fused_likelihood_and_its_gradient_equal_plain_stan(model, replicates):
    data = problem_of(replicates, dropped=0.15).stan_data() | {"p_reversed": [0, 0.2]}
    fused, plain = (
        model.log_prob(
            random_parameters(data, replicates), data | {"fused": flag}, sig_figs=16
        ).to_numpy()
        for flag in (1, 0)
    )
    # The fused one works in single precision.
    np.testing.assert_allclose(fused, plain, atol=5e-4)


def test_single_precision_holds_when_the_signal_dwarfs_the_noise(model):
    data = problem_of().stan_data()
    data["sums"][5:8] += 1e9  # a pattern that everybody follows exactly
    fused, plain = (
        model.log_prob(random_parameters(data, 0), data | {"fused": flag}, sig_figs=16).to_numpy()
        for flag in (1, 0)
    )
    np.testing.assert_allclose(fused, plain, atol=2e-3)


def test_the_likelihood_is_near_the_dense_density(model, point):
    problem, parameters, values = point
    data = problem.stan_data()
    # Priors and constants cancel between one series as it is and the same series negated.
    as_given, gaps = model.log_prob(parameters, data, sig_figs=16).lp__[0], []
    for i, series in enumerate(problem.attributes[0].attribute.varying):
        sums = data["sums"].copy()
        sums[[2, 6], i] *= -1
        negated = model.log_prob(parameters, data | {"sums": sums}, sig_figs=16).lp__[0]
        exact = [special.logsumexp(dense(problem, values, 0, series, s)[0]) for s in (1, -1)]
        gaps.append(exact[0] - exact[1])
        assert as_given - negated == pytest.approx(gaps[-1], abs=0.08)
    assert np.abs(gaps).max() > 1


@pytest.mark.parametrize("a", [0, 1])
def test_what_is_drawn_afterwards_follows_the_dense_posterior(point, a):
    problem, _, values = point
    draws = {name: np.array([value] * 800) for name, value in values.items()}
    drawn, fit = draw_series(problem, a, draws, np.random.default_rng(0)), problem.attributes[a]
    for j, series in enumerate(fit.attribute.varying):
        masses, ranges = dense(problem, values, a, series)
        share = special.softmax(masses)
        assert drawn.p_reversed[j] == pytest.approx(share[4].sum(), abs=0.02)
        assert drawn.p_missed[j] == pytest.approx(share[5:].sum(), abs=0.02)
        noise = values["by_attribute"][a, 1] * values["by_panelist"][j, 1] * fit.unit
        expected = noise * problem.rough.whole_error[a] * share.sum(axis=0) @ ranges
        assert drawn.noise[:, j].mean() == pytest.approx(expected, rel=0.08)
