"""The fused likelihood against plain Stan, and both against a dense computation."""

from dataclasses import replace

import cmdstanpy
import numpy as np
import polars as pl
import pytest
from scipy import linalg, special, stats

from dagster_taste.inference.programs import compiled
from dagster_taste.inference.toolchain import find_toolchain
from dagster_taste.kinds.profile.model import contrasts, stan_data
from dagster_taste.kinds.profile.model.least_squares import Padding
from dagster_taste.kinds.profile.model.series_posterior import draw_series
from dagster_taste.kinds.profile.simulator import Breaks, simulate_profile, sized_design

SITTING_RATIO = 0.8


def unbalanced(sittings, seed=0):
    design = sized_design(4, 4, 3)
    if sittings == "split":  # Two products a sitting, always the same two.
        half = pl.col("product") > "Product 2"
        design = design.with_columns(session=pl.col("session") + half.cast(pl.String))
    simulated = simulate_profile(design, ["a", "b"], seed, breaks=Breaks(dropped=0.15))
    return simulated.rows.sample(fraction=0.93, seed=seed), simulated.settings


def problem_of(scores, settings):
    problem = stan_data.Problem.of(contrasts.reduce_scores(scores, settings))
    for fitted in problem.attributes:  # The dense density knows no padding.
        fitted.padding.update(dict.fromkeys(fitted.padding, Padding(0, 1)))
    return problem


def random_parameters(data, rng):
    def centred(size):
        z = rng.normal(size=size)
        return z - z.mean()

    panelists, attributes = data["J"], data["A"]
    return {
        "product_z": rng.normal(size=(data["P"] - 1, attributes)),
        "order_z": rng.normal(size=(data["R"] - 1, attributes)),
        "log_product_sd": rng.normal(0, 0.3, attributes),
        "log_order_sd": rng.normal(-1, 0.3, attributes),
        "log_attribute_noise": rng.normal(0, 0.3, attributes),
        "log_disagreement": rng.normal(-0.5, 0.3),
        "attribute_disagreement_z": centred(attributes),
        "scale_z": centred(panelists),
        "noise_z": centred(panelists),
        "disagreement_z": centred(panelists),
        "log_panelist_sd": rng.normal(-1, 0.3, 3),
        "centre": rng.normal(0, 0.3, 3),
        "log_spread": rng.normal(-1, 0.3),
        "log_nu": rng.normal(2, 0.5),
        "logit_own": rng.normal(-1, 1),
    }


def transformed(parameters, data):
    """The transformed parameters block, worked out again."""

    def pooled(z, guess, se, log_sd):
        weight = 1 / (1 + (se / np.exp(log_sd)) ** 2)
        return weight * guess + np.sqrt(weight) * se * z

    values = dict(parameters)
    for name in ("product", "order"):
        along = pooled(
            values[f"{name}_z"], data[f"{name}_guess"], data[f"{name}_se"], values[f"log_{name}_sd"]
        )
        values[f"{name}_effect"] = np.einsum("apk,ka->pa", data[f"{name}_directions"], along)
    scale, noise, disagreement = (
        pooled(values[f"{name}_z"], data.get(f"{name}_guess", 0), data[f"{name}_se"], log_sd)
        for name, log_sd in zip(
            ("scale", "noise", "disagreement"), values["log_panelist_sd"], strict=True
        )
    )
    return values | {
        "scale_use": 1 + scale,
        "log_panelist_noise": noise,
        "log_panelist_disagreement": disagreement,
        "attribute_disagreement": np.exp(
            values["log_disagreement"] + 0.4 * values["attribute_disagreement_z"]
        ),
    }


def dense_components(scores, problem, values, a, j, sittings, normal=False):
    """One series' mixture from its full covariance matrix: log masses, slopes and spreads."""
    panel, fitted = problem.panel, problem.attributes[a]
    own = scores.filter(attribute=fitted.attribute.name, panelist=panel.panelists[j])
    products = own["product"].to_numpy()[:, None] == np.array(panel.products)
    positions = own["position"].to_numpy()[:, None] == np.array(panel.positions)
    same_product = products.astype(float) @ products.T
    same_sitting = own["session"].to_numpy()[:, None] == own["session"].to_numpy()
    m = products @ values["product_effect"][:, a] + positions @ values["order_effect"][:, a]
    noise2 = fitted.noise_floor + np.exp(
        2 * (values["log_attribute_noise"][a] + values["log_panelist_noise"][j])
    )
    tau2 = (
        values["attribute_disagreement"][a] * np.exp(values["log_panelist_disagreement"][j])
    ) ** 2
    removed = np.ones((1, len(m))) if sittings == "split" else same_sitting.astype(float)
    basis = linalg.null_space(removed)
    y = basis.T @ own["score"].to_numpy() / fitted.rough.unit
    p_own, spread = special.expit(values["logit_own"]), np.exp(values["log_spread"])
    forwards = 1 - fitted.p_reversed
    masses = []
    for prior, slope, kappa, extra in [
        (forwards * (1 - p_own), values["scale_use"][j], spread, 0),
        (forwards * p_own, values["scale_use"][j], spread, stan_data.OWN_DISAGREEMENT**2),
        (fitted.p_reversed, -1, stan_data.REVERSED_SPREAD, 0),
    ]:
        covariance = (
            noise2 * (np.eye(len(m)) + SITTING_RATIO * same_sitting)
            + (tau2 + extra) * same_product
            + kappa**2 * np.outer(m, m)
        )
        moments = (basis.T @ (slope * m), basis.T @ covariance @ basis)
        density = (
            stats.multivariate_normal(*moments)
            if normal
            else stats.multivariate_t(*moments, df=np.exp(values["log_nu"]))
        )
        masses.append(np.log(prior) + density.logpdf(y))
    return np.array(masses)


@pytest.fixture(scope="module")
def model():
    return cmdstanpy.CmdStanModel(exe_file=compiled("profiling", find_toolchain()))


@pytest.mark.parametrize("replicated", [0, 1])
@pytest.mark.parametrize("sittings", ["whole", "split"])
def test_the_fused_likelihood_and_its_gradient_equal_plain_stan(model, sittings, replicated):
    data = problem_of(*unbalanced(sittings)).stan_data()
    data |= {"replicated": replicated, "own_disagreement": 1.5 * replicated, "p_reversed": [0, 0.2]}
    data["padding"] = np.linspace(0, 0.5, data["Y"])
    parameters = random_parameters(data, np.random.default_rng(replicated))
    fused, plain = (
        model.log_prob(parameters, data | {"fused": flag}, sig_figs=16).to_numpy()
        for flag in (1, 0)
    )
    np.testing.assert_allclose(fused, plain, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("normal", [False, True])
@pytest.mark.parametrize("sittings", ["whole", "split"])
def test_the_likelihood_equals_the_dense_density(model, sittings, normal, monkeypatch):
    monkeypatch.setattr(contrasts, "_RATIOS", (SITTING_RATIO,))
    scores, settings = unbalanced(sittings)
    problem = problem_of(scores, settings)
    plain = [
        one.y / each.rough.unit for each in problem.attributes for one in each.attribute.series
    ]
    data = problem.stan_data()
    data |= {"y": np.concatenate(plain), "padding": np.zeros(data["Y"])}
    parameters = random_parameters(data, np.random.default_rng(2))
    if normal:
        parameters["log_nu"] = 19.0
    values = transformed(parameters, data)

    # Priors and constants cancel between the real scores and the same scores negated.
    stan, dense = [], []
    for sign in (1, -1):
        signed = scores.with_columns(pl.col("score") * sign)
        stan.append(model.log_prob(parameters, data | {"y": sign * data["y"]}, sig_figs=16).lp__[0])
        dense.append(
            sum(
                special.logsumexp(dense_components(signed, problem, values, a, j, sittings, normal))
                for a in range(2)
                for j in range(4)
            )
        )
    assert abs(dense[0] - dense[1]) > 1
    assert stan[0] - stan[1] == pytest.approx(dense[0] - dense[1], abs=1e-4 if normal else 1e-7)


def test_p_reversed_equals_the_dense_share_and_slopes_follow_it():
    scores, settings = unbalanced("whole")
    problem = problem_of(scores, settings)
    data = problem.stan_data()
    values = transformed(random_parameters(data, np.random.default_rng(3)), data)
    draws = {name: np.array([value] * 4000) for name, value in values.items()}
    backwards = scores.with_columns(-pl.col("score"))
    for series in problem.attributes[0].attribute.varying:
        negated = replace(series, scores=-series.scores)
        problem.attributes[0].padding[negated] = Padding(0, 1)
        drawn = draw_series(problem, 0, negated, draws, np.random.default_rng(0))
        masses = dense_components(backwards, problem, values, 0, series.panelist, "whole")
        assert drawn.p_reversed == pytest.approx(special.softmax(masses)[2], rel=1e-6)
        assert np.mean(drawn.slope < 0) >= 0.9 * drawn.p_reversed - 0.01
